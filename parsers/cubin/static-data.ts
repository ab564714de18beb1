import { readString, viewOf } from '../bytes/cursor'
import { STT_OBJECT } from '../elf/elf-file'
import type { Cubin } from './cubin'

/** The bank of the program's `__constant__` variables, which the host can overwrite. */
const VARIABLE_BANK = 3

/**
 * Reads a word from a constant bank that never changes after loading, such as one of addresses or of the compiler's own
 * tables. Null for other banks.
 */
export function readStaticConstant(cubin: Cubin, kernel: string, bank: number, offset: number): number | null {
  return bank === VARIABLE_BANK ? null : readInitialConstant(cubin, kernel, bank, offset)
}

/** Reads a word of a constant bank as it is just after loading. Null for bank 0, which each launch fills. */
export function readInitialConstant({ elf }: Cubin, kernel: string, bank: number, offset: number): number | null {
  const section =
    bank === 0 ? undefined : (elf.find(`.nv.constant${bank}.${kernel}`) ?? elf.find(`.nv.constant${bank}`))
  if (!section || offset < 0 || offset + 4 > section.size) return null
  const slot = offset - (offset % 8)
  const { symbol, addend } = elf.relocationsOf(section).find((relocation) => relocation.offset === slot) ?? {}
  if (!symbol) return viewOf(elf.contents(section).read(offset, 4)).getUint32(0, true)
  if (symbol.value === 0n) return null
  return Number(BigInt.asUintN(32, (symbol.value + (addend ?? 0n)) >> BigInt(8 * (offset - slot))))
}

/** The string literal that a loaded module has at an address. */
export function readStaticString({ elf }: Cubin, address: bigint): string | null {
  const index = elf.symbols().findIndex(({ type, value }) => type === STT_OBJECT && value === address)
  const symbol = elf.symbols()[index]
  const section = symbol && elf.sections[symbol.section]
  if (!section || elf.nameOf(section) !== '.nv.global.init') return null

  // In a loaded cubin, a symbol holds its GPU address and no longer its offset in the section. So find the string by
  // its length, which works only if no other string or symbol in the section has the same size.
  const neighbours = elf.symbols().filter((other) => other.type === STT_OBJECT && other.section === symbol.section)
  const bytes = elf.bytes(section)
  const starts: number[] = []
  for (let at = 0, end = bytes.indexOf(0); end >= 0; at = end + 1, end = bytes.indexOf(0, at))
    if (end === at + symbol.size - 1) starts.push(at)
  const sameSize = neighbours.filter(({ size }) => size === symbol.size)
  return starts.length === 1 && sameSize.length === 1 ? readString(elf.contents(section), starts[0]!) : null
}

/** The name of the variable that a loaded module has at an address. */
export function variableAt({ elf }: Cubin, address: bigint): string | null {
  return elf.symbols().find(({ type, value }) => type === STT_OBJECT && value === address)?.name ?? null
}

/** The bytes of shared memory that a kernel declares with a fixed size, and any that the driver keeps before them. */
export function staticSharedSize({ elf }: Cubin, kernel: string): number {
  return elf.find(`.nv.shared.${kernel}`)?.size ?? 0
}

/** True also where all of a kernel's shared memory is dynamic, and its section is empty. */
export function declaresSharedMemory({ elf }: Cubin, kernel: string): boolean {
  return elf.find(`.nv.shared.${kernel}`) !== undefined
}
