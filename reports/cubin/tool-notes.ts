import { stringAt, viewOf } from '../../parsers/bytes/cursor'
import { fitted } from './strings'

const NOTE_HEADER = 12
/**
 * A note has its version, then the offsets of five strings: the object's name, and the tool's name, version, branch and
 * options.
 */
const STRINGS_AT = 24
/** Matches a bare option name. `-Ifolder` and `-Lfolder` do not match, since they carry a path that may be private. */
const OPTION = /^(?!-[IL].)--?[a-zA-Z][\w-]*$/
/** Values that are a setting, and neither a path nor a name. */
const SETTING = /^(?:\d+|(?:sm|compute)_\d+[af]?|true|false|c[agsv]|lu|w[bt]|min|mid|max|X86_64|AARCH64)$/

/** Keeps only the options of a command line that are plain switches or have a plain setting. */
function plainOptions(line: string): string {
  const groups = line.trim().split(/\s+(?=-)/)
  const plain = groups.filter((group) => {
    const [option, ...values] = group.split(/[\s=]+/)
    return OPTION.test(option!) && values.every((value) => SETTING.test(value))
  })
  return plain.length === groups.length ? line : plain.map((group) => `${group} `).join('')
}

/** Rewrites `.note.nv.tkinfo`, which says what built a cubin, with the tools' versions and only their plain options. */
export function sharedToolNotes(stored: Uint8Array): Uint8Array {
  const view = viewOf(stored)
  const shared = new Uint8Array(stored.length)
  const padded = (size: number): number => Math.ceil(size / 4) * 4
  for (let at = 0, end; at + NOTE_HEADER <= stored.length; at = end) {
    const start = at + NOTE_HEADER + padded(view.getUint32(at, true))
    end = start + padded(view.getUint32(at + 4, true))
    if (end > stored.length || start + STRINGS_AT > end) break
    shared.set(stored.subarray(at, start + STRINGS_AT), at)
    const strings = stored.subarray(start + STRINGS_AT, end)
    for (const field of [2, 3, 4, 5]) {
      const offset = view.getUint32(start + 4 * field, true)
      const text = stringAt(strings, offset)
      const room = Math.min(new TextEncoder().encode(text).length, strings.length - offset)
      if (room > 0) shared.set(fitted(field === 5 ? plainOptions(text) : text, room), start + STRINGS_AT + offset)
    }
  }
  return shared
}
