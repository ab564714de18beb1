import type { ElfFile } from '../elf/elf-file'
import { type Section, SHF_EXECINSTR } from '../elf/section-table'

export interface Placement {
  /** The index of a code section; 0 if the address is in none. */
  section: number
  offset: number
}

/** Turns an address, stored at a position of a debug section, into a place in the code. */
export type Placer = (address: bigint, position: number) => Placement

/**
 * Loaded code has real addresses. In a cubin on disk every section starts at 0, and a relocation says which is meant.
 */
export function placerFor(elf: ElfFile, debugSection: Section): Placer {
  const relocations = new Map(elf.relocationsOf(debugSection).map((relocation) => [relocation.offset, relocation]))
  const loadedCode = elf.sections.filter(({ flags, address }) => flags & SHF_EXECINSTR && address !== 0n)
  return (address, position) => {
    const { symbol, addend } = relocations.get(position) ?? {}
    const home = symbol && elf.sections[symbol.section]
    if (!symbol || !home) {
      const loaded = loadedCode.find((code) => address >= code.address && address - code.address < code.size)
      return { section: loaded?.index ?? 0, offset: loaded ? Number(address - loaded.address) : 0 }
    }
    const within = (value: bigint): bigint => (value >= home.address ? value - home.address : value)
    const isApplied = home.address !== 0n && address >= home.address
    return {
      section: home.index,
      offset: Number(isApplied ? within(address) : within(symbol.value) + (addend ?? address)),
    }
  }
}
