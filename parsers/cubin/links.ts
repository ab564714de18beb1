import { sizeAt, viewOf } from '../bytes/cursor'
import type { ElfFile } from '../elf/elf-file'
import { type Section, SHF_EXECINSTR, SHT_NOBITS, SHT_REL, SHT_RELA, SHT_SYMTAB } from '../elf/section-table'

// This file reads how the parts of a cubin refer to each other. From sm_100 on, a cubin has each function a second
// time, as a "capsule" that the driver can finalise for another GPU. Capsules have their own symbols and relocations,
// in the sections `.nv.merc.*`.

/** The flag of a section that is loaded onto the GPU. */
export const SHF_ALLOC = 2
/** The symbol type of a variable before linking. */
export const STT_CUDA_OBJECT = 13
export const SHT_CUDA_CALLGRAPH = 0x70000001
export const SHT_CUDA_PROTOTYPE = 0x70000002
export const SHT_CAPSULE = 0x70000016
export const SHT_CAPSULE_INFO = 0x70000083
const SHT_CAPSULE_RELA = 0x70000082
const SHT_CAPSULE_SYMTAB = 0x70000085

/**
 * The section types that have no bytes in the file. Before linking, global, local, shared and reserved shared memory
 * each have a type of their own.
 */
const WITHOUT_CONTENTS = [SHT_NOBITS, 0x70000007, 0x70000009, 0x7000000a, 0x70000015]

/** False for a section that takes room only in memory. */
export const hasContents = ({ type }: Section): boolean => !WITHOUT_CONTENTS.includes(type)

export const isSymbolTable = ({ type }: Section): boolean => type === SHT_SYMTAB || type === SHT_CAPSULE_SYMTAB

export const isRelocationTable = ({ type }: Section): boolean => [SHT_REL, SHT_RELA, SHT_CAPSULE_RELA].includes(type)

/**
 * Whether a section's `sh_info` is the index of another section. Otherwise it is a count of symbols, or a symbol's
 * index.
 */
export const infoIsSection = (section: Section): boolean =>
  !(section.flags & SHF_EXECINSTR) && section.type !== SHT_CAPSULE && !isSymbolTable(section)

/** Gives the code section that a section belongs to, as a function's attributes do. Null for a module-wide section. */
export function ownerOf(elf: ElfFile, section: Section): Section | null {
  let part: Section | undefined = section
  // The longest chain leads from relocations to a constant bank, to its capsule, to the code.
  for (let steps = 0; part && steps < 4; steps++) {
    if (part.flags & SHF_EXECINSTR) return part
    if (part.type === SHT_CAPSULE) part = elf.find(elf.nameOf(part).replace('.nv.capmerc', ''))
    else part = part.info > 0 && infoIsSection(part) ? elf.sections[part.info] : undefined
  }
  return null
}

export interface StoredRelocation {
  offset: number
  /** The symbol's index in the symbol table that the relocation table links to. */
  symbol: number
  /** The whole entry. */
  bytes: Uint8Array
}

export const relocationSize = ({ type }: Section): number => (type === SHT_REL ? 16 : 24)

export function storedRelocations(elf: ElfFile, table: Section): StoredRelocation[] {
  const [all, size] = [elf.bytes(table), relocationSize(table)]
  return Array.from({ length: Math.floor(all.length / size) }, (_, nth) => {
    const bytes = all.subarray(nth * size, (nth + 1) * size)
    return { offset: sizeAt(viewOf(bytes), 0), symbol: viewOf(bytes).getUint32(12, true), bytes }
  })
}

/** A row of `.nv.callgraph` or `.nv.prototype`, which says something of a function's symbol. */
export interface CallRow {
  /** The function's symbol index, or 0 in the heading row that starts each of the call graph's lists. */
  symbol: number
  /** The symbol of a function that it calls or takes the address of, or the string-table offset of its prototype. */
  value: number
  holds: 'heading' | 'function' | 'prototype'
}

/**
 * The `value` in the headings of the lists of direct calls and of address-taken functions. The other lists give
 * prototypes.
 */
const LISTS_OF_FUNCTIONS = [-1, -4]

export function callRows(elf: ElfFile, section: Section): CallRow[] {
  const view = viewOf(elf.bytes(section))
  let holds: CallRow['holds'] = section.type === SHT_CUDA_CALLGRAPH ? 'function' : 'prototype'
  return Array.from({ length: view.byteLength >> 3 }, (_, nth) => {
    const [symbol, value] = [view.getUint32(8 * nth, true), view.getInt32(8 * nth + 4, true)]
    if (symbol !== 0) return { symbol, value, holds }
    holds = LISTS_OF_FUNCTIONS.includes(value) ? 'function' : 'prototype'
    return { symbol, value, holds: 'heading' }
  })
}
