import { mkdirSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'
import { FAMILIES } from './cubins'

export interface Options {
  archs: number[]
  cache: string
  inputs: string[]
  /** How many instructions to check. */
  count: number
}

const USAGE = `Arguments: [--arch 90,100] [--cache DIR] [--count N] INPUT…
An input is a library, a cubin or a folder of cubins. nvdisasm and cuobjdump must be on PATH. DIR keeps their output.`

export function readOptions(): Options {
  const { values, positionals: inputs } = parseArgs({
    allowPositionals: true,
    options: {
      arch: { type: 'string', default: FAMILIES.flat().join() },
      cache: { type: 'string', default: join(tmpdir(), 'faultline-decoder') },
      count: { type: 'string', default: '1000000' },
    },
  })
  const archs = values.arch.split(',').map(Number)
  const count = Number(values.count)
  if (inputs.length === 0 || !(count > 0) || !archs.every((arch) => FAMILIES.flat().includes(arch))) {
    console.error(USAGE)
    process.exit(2)
  }
  mkdirSync(values.cache, { recursive: true })
  return { archs, cache: values.cache, inputs, count }
}

export function tablePath(arch: number): string {
  return fileURLToPath(new URL(`../../parsers/sass/decoder/tables/sm_${arch}.jsonl.br`, import.meta.url))
}
