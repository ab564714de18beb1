import { unlessDamaged } from '../../../parsers/errors'
import type { FunctionId } from '../../model/claims'
import { pairOf } from '../../verify/kernel-pair'
import { sourceOf } from '../../verify/pairing'
import { type KernelVerdict, unchecked, verifyKernel } from '../../verify/verify-kernel'
import type { CodeFunction } from '../../workspace/code/catalog'
import { type Selection, selectsArch, selectsName } from '../../workspace/code/selection'
import type { Workspace } from '../../workspace/workspace'
import { type Damage, functionsOf } from '../audit/audit-worker'
import { INSTRUCTION_SIZE } from '../../../parsers/sass/model'

export interface ListedKernel {
  id: FunctionId
  bytes: number
}

export interface VerifiedBatch {
  verdicts: KernelVerdict[]
  damage: Damage[]
}

/** The steps of `verify`. They keep nothing, so any worker that has the inputs open can take any of them. */
export interface VerifyWorker {
  listKernels(moduleId: string, selection: Selection): Promise<{ kernels: ListedKernel[]; damage: Damage[] }>
  verifyKernels(ids: FunctionId[]): Promise<VerifiedBatch>
}

export function listKernels(
  workspace: Workspace,
  moduleId: string,
  selection: Selection,
): Awaited<ReturnType<VerifyWorker['listKernels']>> {
  const module = workspace.catalog.modules[Number(moduleId)]!
  const isSelected = ({ kind, arch, name }: CodeFunction): boolean =>
    kind !== 'function' &&
    selectsArch(selection, arch) &&
    selectsName(selection, name, (mangled) => workspace.services.demangle(mangled))
  const lost: string[] = []
  const functions = unlessDamaged(
    () => module.readFunctions(),
    ({ message }) => (lost.push(message), []),
  )
  return {
    kernels: functions.filter(isSelected).map(({ id, size }) => ({ id, bytes: size })),
    damage: [...lost, ...module.losses()].map((message) => ({ input: module.input.name, message })),
  }
}

export function verifyKernels(workspace: Workspace, ids: readonly FunctionId[]): Promise<VerifiedBatch> {
  return verifyFunctions(workspace, [...functionsOf(workspace, ids)])
}

export async function verifyFunctions(workspace: Workspace, functions: CodeFunction[]): Promise<VerifiedBatch> {
  const sources = functions.map((fn) => sourceOf(workspace, fn))
  // A kernel without PTX is not even disassembled, which keeps a library's other architectures cheap.
  const loaded = await workspace.loader.loadMany(functions.filter((_, nth) => 'kernel' in sources[nth]!))
  const damage: Damage[] = []
  const verdicts = functions.map((fn, nth) => {
    const [source, place] = [sources[nth]!, workspace.placeOf(fn)]
    const lacking = (reason: string, isDamaged = false): KernelVerdict => {
      if (isDamaged) damage.push({ input: fn.module.input.name, message: reason })
      return unchecked(place, Math.floor(fn.size / INSTRUCTION_SIZE), reason)
    }
    if ('reason' in source) return lacking(source.reason, source.isDamaged)
    const { sass, textFrom, missing } = loaded.shift()!
    if (textFrom === null) return lacking(missing?.message ?? 'it could not be disassembled')
    return unlessDamaged(
      () => {
        const pair = pairOf(source, fn, { ...sass })
        return typeof pair === 'string' ? lacking(pair) : verifyKernel(pair, place)
      },
      ({ message }) => lacking(`${source.label}: ${message}`, true),
    )
  })
  return { verdicts, damage }
}
