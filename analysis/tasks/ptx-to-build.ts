import { InputError } from '../../parsers/errors'
import { present } from '../../parsers/lazy'
import { targetOfPtx } from '../../parsers/ptx/ptx'
import { isLeftOut } from '../model/claims'
import type { Report } from '../model/report'
import type { CodeFunction } from '../workspace/code/catalog'
import { ptxFor } from '../workspace/code/ptx-sources'
import { isDump } from '../workspace/inputs/input'
import type { Workspace } from '../workspace/workspace'

export interface PtxToBuild {
  label: string
  text: string
  /** The architecture to build the PTX for. */
  target: string
}

const archOf = (target: string): number => Number.parseInt(target.slice('sm_'.length))

/** The PTX that a function was built from, for the function's architecture, which can be later than the PTX's own. */
function ptxBehind(workspace: Workspace, fn: CodeFunction): PtxToBuild[] {
  return ptxFor(workspace, fn).flatMap(({ ptx }) => {
    const text = ptx.text()
    const target = targetOfPtx(text)
    if (!target) return []
    if (fn.arch === null || fn.arch === archOf(target)) return { label: ptx.label, text, target }
    // PTX for sm_90a builds for nothing else, and PTX for sm_100f only for the later members of its family.
    const isFamily = target.endsWith('f')
    const isPortable = isFamily ? Math.floor(fn.arch / 10) === Math.floor(archOf(target) / 10) : !target.endsWith('a')
    return isPortable ? { label: ptx.label, text, target: `sm_${fn.arch}${isFamily ? 'f' : ''}` } : []
  })
}

/**
 * Picks the PTX to recompile: that of the function with the fault or finding, or else the only PTX among the inputs. If
 * `arch` is given, PTX for other architectures is ignored.
 */
export function ptxToBuild(
  workspace: Workspace,
  { faults, findings, inputs }: Report,
  arch: number | null,
): PtxToBuild {
  const { catalog } = workspace
  const isChosen = ({ target }: PtxToBuild): boolean => target !== '' && (arch === null || archOf(target) === arch)
  const mayBeChosen = (each: { arch: number | null }): boolean => arch === null || (each.arch ?? arch) === arch
  const blamed = [...faults, ...findings]
    .flatMap(({ functionId }) => (functionId === null || isLeftOut(functionId) ? [] : catalog.function(functionId)))
    .find(mayBeChosen)
  const own = blamed && ptxBehind(workspace, blamed).find(isChosen)
  if (own) return own

  const given = workspace.inputs
    .flatMap(({ name, ptx = [] }) =>
      ptx.filter(mayBeChosen).map((each) => {
        const text = each.text()
        return { label: present([name, each.label]).join(', '), text, target: targetOfPtx(text) ?? '' }
      }),
    )
    .filter(isChosen)
  const embedded = (): PtxToBuild[] =>
    catalog.modules
      .filter((module) => !isDump(module.input) && mayBeChosen(module))
      .flatMap((module) => module.functions().slice(0, 1))
      .flatMap((fn) => ptxBehind(workspace, fn).find(isChosen) ?? [])
  const texts = given.length > 0 ? given : embedded()
  const [only, other] = texts
  const name = inputs[0]?.name
  const forArch = arch === null ? '' : ` for sm_${arch}`
  if (!only)
    throw new InputError(
      'mismatch',
      `${name}: it holds no PTX${forArch}; give a .ptx file, or a build with -lineinfo, which embeds it`,
    )
  if (other)
    throw new InputError(
      'mismatch',
      `${name}: it holds ${texts.length} PTX texts${forArch}; ${arch === null ? 'choose with --arch, or ' : ''}give one of those that "faultline extract" writes`,
    )
  return only
}
