import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { brotliDecompressSync } from 'node:zlib'
import { remember } from '../../parsers/lazy'
import { Decoder } from '../../parsers/sass/decoder/decoder'

/** A decoder that has been through a library holds some 50 MB of caches. */
const MOST_KEPT = 2

/** Gives the decoder for an architecture, reading its table from a folder when it is first needed. */
export function decodersIn(folder: string): (arch: number) => Decoder | null {
  const decoders = new Map<number, Decoder | null>()
  return (arch) =>
    remember(decoders, arch, () => {
      if (decoders.size >= MOST_KEPT) decoders.delete(decoders.keys().next().value!)
      const file = join(folder, `sm_${arch}.jsonl.br`)
      return existsSync(file) ? new Decoder(brotliDecompressSync(readFileSync(file), { chunkSize: 1 << 20 })) : null
    })
}
