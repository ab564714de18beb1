import { mkdtempSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { costOf, FAULTLINE } from './cost'

/** Takes the PTX out of a file, into a new folder under `scratch`. Gives the arguments with which ptxas builds each text. */
export function ptxasArguments(file: string, arch: string | undefined, scratch: string): string[][] {
  const folder = mkdtempSync(join(scratch, 'ptx-'))
  const parts = join(folder, 'parts')
  costOf([...FAULTLINE, 'extract', file, ...(arch ? ['--arch', arch] : []), '--no-listings', '-o', parts])
  const texts = readdirSync(parts).filter((name) => name.endsWith('.ptx'))
  if (texts.length === 0) throw new Error(`${file} holds no PTX`)
  return texts.map((name) => {
    const target = arch ?? /^\.target\s+(\w+)/m.exec(readFileSync(join(parts, name), 'utf8'))?.[1]
    return [`-arch=${target}`, join(parts, name), '-o', join(folder, 'built.cubin')]
  })
}
