import { remember } from '../../../parsers/lazy'
import type { CodeFunction } from './catalog'
import { PATCHABLE_BYTES } from './listing-match'

/** Returns lower-case hexadecimal. */
export type Sha256 = (data: Uint8Array | string) => string

const hashes = new WeakMap<CodeFunction, string>()

function hashedContent({ origin }: CodeFunction): Uint8Array | string {
  if ('listed' in origin)
    return origin.listed.code ?? origin.listed.instructions.map(({ offset, text }) => `${offset} ${text}\n`).join('')
  const { cubin, entry } = origin
  const code = new Uint8Array(cubin.code(entry))
  for (const { offset } of cubin.elf.relocationsOf(entry.section))
    code.fill(0, offset + PATCHABLE_BYTES.first, offset + PATCHABLE_BYTES.end)
  return code
}

/** The same in a cubin and in every dump that it was loaded in. Saved notes depend on it, so it must never change. */
export function codeHash(fn: CodeFunction, sha256: Sha256): string {
  return remember(hashes, fn, () => sha256(hashedContent(fn)))
}
