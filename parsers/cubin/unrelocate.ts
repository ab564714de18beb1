import { type ElfSymbol, STT_OBJECT } from '../elf/elf-file'
import { groupBy, lazy } from '../lazy'
import { readDeclarations } from '../ptx/declarations'
import type { Cubin } from './cubin'

/** No offset in a cubin is this large, and every address is. */
const LOWEST_ADDRESS = 1n << 32n

/** Whether a symbol is a string literal, such as the text of an assert or the format of a `printf`. */
export const isLiteral = ({ name }: Pick<ElfSymbol, 'name'>): boolean =>
  /^(?:\$str|__unnamed|assert(?:Func|File|Message)_|printfFormat_)/.test(name)

/**
 * Guesses a variable's alignment as the largest that its size allows, up to 8. The cubin does not record alignments, so
 * this is used unless the embedded PTX gives one.
 */
const likelyAlignment = (symbol: ElfSymbol): number =>
  isLiteral(symbol) ? 1 : Math.min(8, symbol.size & -symbol.size || 1)

function declaredAlignments(cubin: Cubin): Map<string | null, number> {
  const variables = readDeclarations(cubin.embeddedPtx() ?? '').filter(({ kind }) => kind === 'variable')
  return new Map(variables.map(({ name, text }) => [name, Number(/\.align\s+(\d+)/.exec(text)?.[1] ?? 0)]))
}

/**
 * Recovers the section offset of each symbol that the driver gave an address, keyed by symbol index. The driver gave
 * each variable a separate address, so the variables are laid out again as ptxas does it, by alignment and then by
 * size. `isExact` is false if two initialised variables could have been swapped.
 */
export function offsetsBeforeLoading(cubin: Cubin): { offsets: Map<number, number>; isExact: boolean } {
  const { elf } = cubin
  const declared = lazy(() => declaredAlignments(cubin))
  const alignmentOf = (symbol: ElfSymbol): number => declared().get(symbol.name) || likelyAlignment(symbol)
  const offsets = new Map<number, number>()
  const loaded = elf.symbols().flatMap((symbol, index) => (symbol.value >= LOWEST_ADDRESS ? { ...symbol, index } : []))
  const isVariable = ({ type, section }: ElfSymbol): boolean => type === STT_OBJECT && !elf.sections[section]?.address
  for (const { index, section, value } of loaded.filter((symbol) => !isVariable(symbol))) {
    const start = elf.sections[section]?.address
    offsets.set(index, start ? Number(value - start) : 0)
  }

  let isExact = true
  for (const variables of groupBy(loaded.filter(isVariable), ({ section }) => section)) {
    let end = 0
    for (const variable of variables.sort((a, b) => alignmentOf(b) - alignmentOf(a) || a.size - b.size)) {
      const start = Math.ceil(end / alignmentOf(variable)) * alignmentOf(variable)
      offsets.set(variable.index, variable.section === 0 ? 0 : start)
      end = start + variable.size
    }
    const section = elf.sections[variables[0]!.section]
    const hasValues = section !== undefined && elf.nameOf(section) !== '.nv.global' && section.index > 0
    const data = variables.filter((each) => !isLiteral(each))
    const shapes = new Set(data.map((each) => `${alignmentOf(each)} ${each.size}`))
    const isOrdered = data.every(({ name }) => declared().get(name)) && shapes.size === data.length
    isExact &&= !hasValues || data.length < 2 || isOrdered
  }
  return { offsets, isExact }
}
