import type { Cubin } from '../../../parsers/cubin/cubin'
import { unlessDamaged } from '../../../parsers/errors'
import { remember } from '../../../parsers/lazy'
import { type EmbeddedPtx, type Input, isDump } from '../inputs/input'
import type { Workspace } from '../workspace'
import type { CodeFunction } from './catalog'

/** PTX that a function may have been built from. */
export interface PtxSource {
  /** The same object for every function of a module, so that it is parsed once. */
  ptx: { label: string; text(): string }
  /** The line that an instruction came from, where the cubin records it. */
  lineOf?(offset: number): number | null
}

const described = new WeakMap<EmbeddedPtx | Cubin, PtxSource['ptx']>()
const givenBeside = new WeakMap<Input, { input: Input; ptx: EmbeddedPtx }[]>()

/** The PTX that may be a function's source: its cubin's own, else its fatbin's, else what other inputs have. */
export function ptxFor({ inputs }: Workspace, { origin, module, arch }: CodeFunction): PtxSource[] {
  if ('cubin' in origin) {
    const { cubin, entry } = origin
    const text = unlessDamaged(cubin.embeddedPtx, () => null)
    if (text !== null) {
      const ptx = remember(described, cubin, () => ({ label: `the PTX in ${module.label}`, text: () => text }))
      return [{ ptx, lineOf: (offset) => cubin.ptxLine(entry, offset) }]
    }
  }
  const own = (module.embedded?.ptx ?? []).map((ptx) => ({ input: module.input, ptx }))
  return [...own, ...remember(givenBeside, module.input, () => ptxBeside(module.input, inputs))]
    .filter(({ ptx }) => arch === null || (ptx.arch ?? 0) <= arch)
    .sort((a, b) => (b.ptx.arch ?? 0) - (a.ptx.arch ?? 0))
    .map(({ input, ptx }) => ({
      ptx: remember(described, ptx, () => ({
        label: ptx.label === null ? input.name : `${input.name}, ${ptx.label}`,
        text: () =>
          unlessDamaged(
            () => ptx.text(),
            () => '',
          ),
      })),
    }))
}

/**
 * Finds the PTX in other inputs that may belong to `input`. A kernel cache has many kernels of one name, so if both
 * `x.ptx` and `x.cubin` are given, that PTX is used for that cubin only.
 */
function ptxBeside(input: Input, inputs: readonly Input[]): { input: Input; ptx: EmbeddedPtx }[] {
  const stemOf = ({ name }: Input): string => name.replace(/\.\w+$/, '')
  const hasCode = ({ cubins, listing }: Input): boolean => cubins !== undefined || listing !== undefined
  const claimed = new Set(inputs.filter(hasCode).map(stemOf))
  const holders = inputs.filter((other) => other.ptx && !(other === input && other.cubins))
  const namesakes = holders.filter((other) => !other.cubins && stemOf(other) === stemOf(input))
  // A dump holds no fatbin, so it may use the PTX of any input, such as that of the program that crashed.
  const others = holders.filter((other) => isDump(input) || !claimed.has(stemOf(other)))
  return (namesakes.length > 0 ? namesakes : others).flatMap((other) =>
    other.ptx!.map((ptx) => ({ input: other, ptx })),
  )
}
