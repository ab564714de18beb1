import { type ByteSource, memorySource } from '../../parsers/bytes/byte-source'
import { EM_CUDA, type ElfHeader, ET_CORE, isElf, readElfHeader } from '../../parsers/elf/header'
import { InputError, unlessDamaged } from '../../parsers/errors'
import { requireWithin } from '../../parsers/limits'
import type { Compression } from './compression'
import { spool } from './spool'
import { describeSystemError, isSystemError } from './system-error'

const CHUNK_SIZE = 1 << 16
const IF_TOO_LARGE = 'unpack it yourself, and give the result'

function coreHeader(firstChunk: Uint8Array): ElfHeader | null {
  const head = memorySource(firstChunk)
  const header = unlessDamaged(
    () => (isElf(head) ? readElfHeader(head) : null),
    () => null,
  )
  return header?.type === ET_CORE ? header : null
}

/** Writes a compressed file out. A CUDA dump that ends early is kept as far as it goes, since its header shows the cut. */
export async function unpackFile(
  source: ByteSource,
  compression: Compression,
  target: string,
  report: (done: number) => void,
): Promise<void> {
  function* packed(): Generator<Uint8Array> {
    for (let offset = 0; offset < source.size; offset += CHUNK_SIZE) {
      report(offset)
      yield source.read(offset, Math.min(CHUNK_SIZE, source.size - offset))
    }
  }
  async function* unpacked(): AsyncGenerator<Uint8Array> {
    let core: ElfHeader | null = null
    let size = 0
    try {
      for await (const chunk of compression.unpack(packed())) {
        if (size === 0) core = coreHeader(chunk)
        size += chunk.length
        if (core) requireWithin('unpackedCoreBytes', Math.max(size, core.sectionTable.offset), IF_TOO_LARGE)
        else requireWithin('unpackedBytes', size, IF_TOO_LARGE)
        yield chunk
      }
    } catch (error) {
      if (error instanceof InputError) throw error
      if (!(core?.machine === EM_CUDA && compression.endedEarly(error as Error)))
        throw new InputError('cut-off', `its ${compression.name} data is cut off or damaged; copy it again`)
    }
  }
  try {
    await spool(unpacked(), target)
  } catch (error) {
    throw isSystemError(error)
      ? describeSystemError(error, 'cannot be unpacked', 'set TMPDIR to a folder with room for it')
      : error
  }
}
