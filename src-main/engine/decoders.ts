import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { brotliDecompressSync } from 'node:zlib'
import { Decoder } from '../../parsers/sass/decoder/decoder'

/**
 * Brotli's output chunk is large enough for a whole table, so that no chunks need to be concatenated. Pages of it that
 * stay untouched cost no memory.
 */
const ROOM_FOR_TABLE = 8 << 20

/** Gives the decoder for an architecture, from the tables in a folder. Only the last is kept: each takes several MB. */
export function decodersIn(folder: string): (arch: number) => Decoder | null {
  let last: { arch: number; decoder: Decoder | null } | undefined
  function load(arch: number): Decoder | null {
    const file = join(folder, `sm_${arch}.jsonl.br`)
    return existsSync(file)
      ? new Decoder(brotliDecompressSync(readFileSync(file), { chunkSize: ROOM_FOR_TABLE }))
      : null
  }
  return (arch) => (last?.arch === arch ? last : (last = { arch, decoder: load(arch) })).decoder
}
