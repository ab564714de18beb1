import { rmSync } from 'node:fs'
import { HEAD_SIZE, isTar } from '../../parsers/archive/containers'
import type { ByteSource } from '../../parsers/bytes/byte-source'
import { EM_CUDA, type ElfHeader, ET_CORE, isElf, readElfHeader } from '../../parsers/elf/header'
import { InputError, unlessDamaged } from '../../parsers/errors'
import { requireWithin } from '../../parsers/limits'
import { afterHead, chunksOf } from './chunks'
import { type Compression, compressionOf } from './compression'
import { spool } from './spool'
import { describeSystemError, isSystemError } from './system-error'

const IF_TOO_LARGE = 'unpack it yourself, and give the result'

function coreHeader(head: ByteSource): ElfHeader | null {
  const header = unlessDamaged(
    () => (isElf(head) ? readElfHeader(head) : null),
    () => null,
  )
  return header?.type === ET_CORE ? header : null
}

/**
 * If the data ends too soon, `mayEndEarly` decides whether the chunks so far are still useful. After an error with the
 * code `damaged` they are not: checksums come last, so any chunk may be wrong.
 */
export async function* unpackedChunks(
  source: ByteSource,
  compression: Compression,
  report: (done: number) => void,
  mayEndEarly: () => boolean = () => false,
): AsyncGenerator<Uint8Array> {
  try {
    yield* compression.unpack(chunksOf(source, report))
  } catch (error) {
    if (error instanceof InputError) throw error
    const isCut = compression.endedEarly(error as Error)
    // A changed byte can look like an early end, so the wording is the same for both.
    if (!(isCut && mayEndEarly()))
      throw new InputError(
        isCut ? 'cut-off' : 'damaged',
        `its ${compression.name} data is cut off or damaged; copy it again`,
      )
  }
}

/**
 * Writes a compressed file out, unless it turns out to be a tarball.
 * A CUDA dump that ends early is kept as far as it goes, since its header shows the cut.
 */
export async function unpackFile(
  source: ByteSource,
  compression: Compression,
  target: string,
  report: (done: number) => void,
): Promise<'written' | 'tarball'> {
  let core: ElfHeader | null = null
  let isTarball = false
  function onHead(head: ByteSource): boolean {
    if (compressionOf(head)) throw new InputError('unsupported', 'it is compressed twice; unpack it once')
    core = coreHeader(head)
    isTarball = isTar(head)
    return !isTarball
  }
  async function* unpacked(): AsyncGenerator<Uint8Array> {
    const chunks = unpackedChunks(source, compression, report, () => core?.machine === EM_CUDA)
    let size = 0
    for await (const chunk of afterHead(chunks, HEAD_SIZE, onHead)) {
      size += chunk.length
      if (core) requireWithin('unpackedCoreBytes', Math.max(size, core.sectionTable.offset), IF_TOO_LARGE)
      else requireWithin('unpackedBytes', size, IF_TOO_LARGE)
      yield chunk
    }
  }
  try {
    await spool(unpacked(), target)
    if (isTarball) rmSync(target)
    return isTarball ? 'tarball' : 'written'
  } catch (error) {
    throw isSystemError(error)
      ? describeSystemError(error, 'cannot be unpacked', 'set TMPDIR to a folder with room for it')
      : error
  }
}
