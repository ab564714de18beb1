import { closeSync, openSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { rootsOf, unreachableMemory } from '../../../analysis/history/unreachable-memory'
import type { ByteSource } from '../../../parsers/bytes/byte-source'
import { sizeAt, viewOf } from '../../../parsers/bytes/cursor'
import { CudaDump } from '../../../parsers/cuda-core/dump'
import { Part } from '../../../parsers/cuda-core/parts'
import { readElfHeader } from '../../../parsers/elf/header'
import { type Section, SHT_NOBITS } from '../../../parsers/elf/section-table'
import { ProcessRecord } from '../../../parsers/record/record'
import { FileSource } from '../../files/file-source'

const CHUNK = 1 << 22
/** The byte offsets of `e_shoff` in an ELF64 header, and of `sh_type` and `sh_offset` in a section header. */
const Field = { tableOffset: 40, type: 4, offset: 24 }
const HEADER_SIZE = 64

/**
 * Copies a dump to `file` without the contents of the `dropped` sections. They become SHT_NOBITS, and keep their
 * addresses and sizes.
 */
function writeWithout(source: ByteSource, sectionCount: number, dropped: readonly Section[], file: number): void {
  const { offset: tableStart, entrySize } = readElfHeader(source).sectionTable
  const moved = (offset: number): bigint =>
    BigInt(dropped.reduce((place, each) => (each.offset < offset ? place - each.size : place), offset))
  const header = Uint8Array.from(source.read(0, HEADER_SIZE))
  viewOf(header).setBigUint64(Field.tableOffset, moved(tableStart), true)
  writeFileSync(file, header)

  let from = HEADER_SIZE
  for (const { offset, size } of [...dropped, { offset: tableStart, size: 0 }]) {
    for (; from < offset; from += CHUNK) writeFileSync(file, source.read(from, Math.min(CHUNK, offset - from)))
    from = offset + size
  }

  const table = Uint8Array.from(source.read(tableStart, source.size - tableStart))
  const view = viewOf(table)
  for (let at = Field.offset; at < sectionCount * entrySize; at += entrySize)
    view.setBigUint64(at, moved(sizeAt(view, at)), true)
  for (const { index } of dropped) view.setUint32(index * entrySize + Field.type, SHT_NOBITS, true)
  writeFileSync(file, table)
}

/**
 * Shrinks a dump by removing the program's buffers that its kernels could not reach. If that fails, the dump is left
 * unchanged.
 */
export function trimDump(path: string, recordPath: string): void {
  const [source, record, copy] = [new FileSource(path), new FileSource(recordPath), `${path}.part`]
  try {
    const dump = new CudaDump(source)
    const memory = dump.globalMemory()
    const roots = memory.isWhole && rootsOf(dump)
    if (!roots) return
    const unreachable = new Set(
      unreachableMemory(memory, roots, new ProcessRecord(record).liveBuffers()).map(({ address }) => address),
    )
    const dropped = dump.tree
      .roots(Part.globalMemory)
      .filter(({ address }) => unreachable.has(address))
      .sort((a, b) => a.offset - b.offset)
    // The driver writes the section table last. A file that is laid out otherwise is left alone.
    if (dropped.length === 0 || dropped.at(-1)!.offset > readElfHeader(source).sectionTable.offset) return
    const file = openSync(copy, 'wx', statSync(path).mode)
    try {
      writeWithout(source, dump.tree.sections.count, dropped, file)
    } finally {
      closeSync(file)
    }
    renameSync(copy, path)
  } finally {
    for (const each of [source, record]) each.close()
    rmSync(copy, { force: true })
  }
}
