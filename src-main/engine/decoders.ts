import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { brotliDecompressSync } from 'node:zlib'
import { remember } from '../../parsers/lazy'
import { Decoder } from '../../parsers/sass/decoder/decoder'

/** Gives the decoder for an architecture, reading its table from a folder when it is first needed. */
export function decodersIn(folder: string): (arch: number) => Decoder | null {
  const decoders = new Map<number, Decoder | null>()
  return (arch) =>
    remember(decoders, arch, () => {
      const file = join(folder, `sm_${arch}.jsonl.br`)
      return existsSync(file) ? new Decoder(brotliDecompressSync(readFileSync(file), { chunkSize: 1 << 20 })) : null
    })
}
