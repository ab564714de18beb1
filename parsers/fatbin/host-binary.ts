import type { ByteSource } from '../bytes/byte-source'
import { ElfFile } from '../elf/elf-file'
import { EM_CUDA, ET_CORE, isElf, readElfHeader } from '../elf/header'
import { SHF_EXECINSTR } from '../elf/section-table'
import { findFatbins, type FoundFatbins } from './fatbin'

const SHT_PROGBITS = 1
const SHF_ALLOC = 2
const FATBIN_SECTIONS = ['.nv_fatbin', '__nv_relfatbin']

/** An executable, an object or a shared library for a CPU. */
export function isHostBinary(source: ByteSource): boolean {
  if (!isElf(source)) return false
  const { machine, type } = readElfHeader(source)
  return machine !== EM_CUDA && type !== ET_CORE
}

/** All data is searched, since libraries also keep fatbins in arrays of their own, and load them by hand. */
export function readHostBinary(source: ByteSource): FoundFatbins {
  const elf = new ElfFile(source)
  if (elf.sections.length === 0) return { fatbins: findFatbins(source).fatbins, damage: [] }
  const found = elf.sections
    .filter(({ type, flags }) => type === SHT_PROGBITS && flags & SHF_ALLOC && !(flags & SHF_EXECINSTR))
    .map((section) => {
      const { fatbins, damage } = findFatbins(elf.contents(section))
      // Outside the fatbin sections, bytes that start like a fatbin need not be one, so a failure there is no damage.
      return { fatbins, damage: FATBIN_SECTIONS.includes(elf.nameOf(section)) ? damage : [] }
    })
  return { fatbins: found.flatMap(({ fatbins }) => fatbins), damage: found.flatMap(({ damage }) => damage) }
}
