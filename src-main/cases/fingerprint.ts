import { createHash } from 'node:crypto'
import { FileSource } from '../files/file-source'

const SAMPLES = 64
const SAMPLE_SIZE = 1 << 16

/**
 * Identifies an input even after it was moved or renamed, without reading all of it. Saved notes depend on this value.
 */
export function fingerprint(path: string): string {
  const source = new FileSource(path)
  try {
    const hash = createHash('sha256').update(`${source.size}\n`)
    if (source.size <= SAMPLES * SAMPLE_SIZE) hash.update(source.read(0, source.size))
    else
      for (let nth = 0; nth < SAMPLES; nth++)
        hash.update(source.read(Math.floor(((source.size - SAMPLE_SIZE) / (SAMPLES - 1)) * nth), SAMPLE_SIZE))
    return hash.digest('hex')
  } finally {
    source.close()
  }
}
