import { Cursor, stringAt } from '../bytes/cursor'
import { InputError } from '../errors'
import { readUnitExtent } from './unit'

/** The string sections that a line table can refer to. */
export interface DwarfStrings {
  debugStr: Uint8Array
  debugLineStr: Uint8Array
}

export interface LineHeader {
  /** Where the unit's program starts and ends in the section. */
  programStart: number
  end: number
  minimumInstructionLength: number
  lineBase: number
  lineRange: number
  opcodeBase: number
  operandCounts: Uint8Array
  /** The paths of the source files, indexed by file number. */
  files: (string | null)[]
  /** By path, the size that a file had when it was compiled, where the table says. */
  fileSizes: Map<string, number>
  /** An NVIDIA extension: the offset in `.debug_str` that the name offsets of inlined functions are relative to. */
  inlinedNamesBase: number
}

const CONTENT_PATH = 1
const CONTENT_DIRECTORY = 2

/** Reads the header of a unit of DWARF version 2 to 5, from the cursor's position. */
export function readLineHeader(cursor: Cursor, strings: DwarfStrings): LineHeader {
  const { end, readOffset } = readUnitExtent(cursor)
  const version = cursor.u16()
  if (version < 2 || version > 5) throw new InputError('unsupported', `its line table is of DWARF version ${version}`)
  if (version === 5) cursor.skip(2)
  const programStart = readOffset() + cursor.position
  const minimumInstructionLength = cursor.u8()
  cursor.skip(version >= 4 ? 2 : 1)
  const lineBase = cursor.i8()
  const lineRange = cursor.u8()
  const opcodeBase = cursor.u8()
  if (lineRange === 0 || opcodeBase === 0 || programStart > end)
    throw new InputError('damaged', 'the header of its line table is damaged')
  const operandCounts = cursor.bytes(opcodeBase - 1)
  const fileSizes = new Map<string, number>()
  const files = version === 5 ? readDescribedFiles(cursor, readOffset, strings) : readListedFiles(cursor, fileSizes)
  const inlinedNamesBase = programStart - cursor.position === 4 ? cursor.u32() : 0
  return {
    programStart,
    end,
    minimumInstructionLength,
    lineBase,
    lineRange,
    opcodeBase,
    operandCounts,
    files,
    fileSizes,
    inlinedNamesBase,
  }
}

function joinPath(directory: string | undefined, name: string): string {
  return !directory || /^([/\\]|[A-Za-z]:)/.test(name) ? name : `${directory.replace(/\/$/, '')}/${name}`
}

function readListedFiles(cursor: Cursor, sizes: Map<string, number>): (string | null)[] {
  const directories = ['']
  for (let name = cursor.string(); name !== ''; name = cursor.string()) directories.push(name)
  const files: (string | null)[] = [null]
  for (let name = cursor.string(); name !== ''; name = cursor.string()) {
    const path = joinPath(directories[cursor.uleb()], name)
    files.push(path)
    cursor.uleb() // Skips the modification time.
    sizes.set(path, cursor.uleb())
  }
  return files
}

function readDescribedFiles(cursor: Cursor, readOffset: () => number, strings: DwarfStrings): string[] {
  const forms: Record<number, () => string | number> = {
    0x05: () => cursor.u16(),
    0x06: () => cursor.u32(),
    0x07: () => cursor.size64(),
    0x08: () => cursor.string(),
    0x09: () => cursor.skip(cursor.uleb()),
    0x0b: () => cursor.u8(),
    0x0e: () => stringAt(strings.debugStr, readOffset()),
    0x0f: () => cursor.uleb(),
    0x1e: () => cursor.skip(16),
    0x1f: () => stringAt(strings.debugLineStr, readOffset()),
  }
  function readEntries(): { path: string; directory: number }[] {
    const format = Array.from({ length: cursor.u8() }, () => ({ content: cursor.uleb(), read: forms[cursor.uleb()] }))
    const count = cursor.uleb()
    if (count > cursor.remaining) throw new InputError('damaged', 'the file list of its line table is damaged')
    return Array.from({ length: count }, () => {
      const entry = { path: '', directory: 0 }
      for (const { content, read } of format) {
        if (!read) throw new InputError('unsupported', 'its line table lists files in a form that is not supported')
        const value = read()
        if (content === CONTENT_PATH) entry.path = String(value)
        if (content === CONTENT_DIRECTORY) entry.directory = Number(value)
      }
      return entry
    })
  }
  const directories = readEntries().map(({ path }, index, all) => (index === 0 ? path : joinPath(all[0]?.path, path)))
  return readEntries().map(({ path, directory }) => joinPath(directories[directory], path))
}
