import { type ByteSource, sliceSource } from '../../parsers/bytes/byte-source'
import { sizeAt, viewOf } from '../../parsers/bytes/cursor'
import type { CudaDump } from '../../parsers/cuda-core/dump'
import { type MemoryMap, type MemoryRange, rangeEnd } from '../../parsers/cuda-core/memory'
import { ElfFile, STT_OBJECT } from '../../parsers/elf/elf-file'
import { present } from '../../parsers/lazy'
import type { RecordedBuffer } from '../../parsers/record/events'
import { lastAtOrBefore } from '../../parsers/sorted'

const POINTER_SIZE = 8
const BYTES_PER_READ = 1 << 22

/**
 * Collects the memory that a dump's kernels can read without following a pointer: their parameters, constant banks and
 * module variables. Null if some of it is missing.
 */
export function rootsOf(dump: CudaDump): ByteSource[] | null {
  const memory = dump.globalMemory()
  const roots: ByteSource[] = []
  for (const device of dump.devices)
    for (const { parameters, constantBanks, moduleHandle } of device.grids()) {
      const modules = device.contexts().flatMap((context) => context.modules)
      const image = modules.find(({ handle }) => handle === moduleHandle)?.relocatedImage
      if (!parameters || !image) return null
      const variables = new ElfFile(image)
        .symbols()
        .flatMap(({ type, value, size }) => (type === STT_OBJECT ? { address: value, size: Number(size) } : []))
      // Bank 0 is skipped, because after this launch's parameters it still holds those of earlier launches.
      const own = constantBanks.find(({ id }) => id === 0)?.address
      const places = [...variables, ...constantBanks.filter(({ address }) => address !== own)]
      const contents = places.map(({ address, size }) => {
        const range = memory.rangeAt(address)
        return (
          range &&
          sliceSource(
            range.contents,
            Number(address - range.address),
            Math.min(size, Number(rangeEnd(range) - address)),
          )
        )
      })
      roots.push(parameters, ...present(contents))
    }
  return roots.length > 0 ? roots : null
}

/**
 * Finds the memory ranges that lie within the program's `buffers` and are unreachable from `roots`. As in a
 * conservative garbage collector, any aligned word that points into a range makes that range reachable, and the range
 * is then scanned in turn.
 */
export function unreachableMemory(
  { ranges }: MemoryMap,
  roots: readonly ByteSource[],
  buffers: readonly RecordedBuffer[],
): MemoryRange[] {
  const allocations = buffers.filter(({ kind }) => kind !== 'tensor')
  const [left, pending] = [new Set(ranges), [...roots]]
  const starts = ranges.map(({ address }) => Number(address))
  const highest = ranges.length > 0 ? Number(rangeEnd(ranges.at(-1)!)) : -1
  for (const contents of pending)
    for (let from = 0; from < contents.size; from += BYTES_PER_READ) {
      const view = viewOf(contents.read(from, Math.min(BYTES_PER_READ, contents.size - from)))
      for (let at = 0; at + POINTER_SIZE <= view.byteLength; at += POINTER_SIZE) {
        const word = sizeAt(view, at)
        if (word > highest || word < starts[0]!) continue
        const nth = lastAtOrBefore(starts, word, (start) => start)
        // A pointer to the end of a range counts too, since a kernel can work back from there.
        if (word <= starts[nth]! + ranges[nth]!.contents.size && left.delete(ranges[nth]!))
          pending.push(ranges[nth]!.contents)
      }
    }
  return [...left].filter((range) =>
    allocations.some(({ address, size }) => address <= range.address && rangeEnd(range) <= address + size),
  )
}
