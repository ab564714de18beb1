import type { Random } from '../random'

/** A range of a seed that Faultline read. Most of a dump is never read, so mutations are aimed at these ranges. */
export type Range = [start: number, length: number]

const EDGES = [
  0,
  1,
  2,
  7,
  8,
  16,
  31,
  32,
  33,
  63,
  64,
  127,
  128,
  255,
  256,
  0xff00,
  0xffff,
  2 ** 24,
  2 ** 31 - 1,
  2 ** 31,
  2 ** 32 - 1,
]
const NUMBERS = [
  '',
  '0',
  '1',
  '-1',
  '255',
  '256',
  '65536',
  '4294967296',
  'ffffffff',
  'ffffffffffffffff',
  '9'.repeat(400),
  '1e309',
]
const WORDS = [
  '__proto__',
  'constructor',
  'toString',
  'NaN',
  'RZ',
  'UR4',
  'PT',
  'R254',
  'desc',
  'BRA',
  'CALL',
  'EXIT',
  'LDGSTS',
  '_Z',
]
const MARKS = Array.from('()[]<>{},;:+-*/\\|`"@!$%.=# \t\r\0\x1b\xff')

function placeIn(bytes: Buffer, ranges: readonly Range[], random: Random): number {
  // The longer of two random ranges is taken, so that long tables get more changes than single headers, but not all.
  const picks: Range[] =
    ranges.length > 0 && random.below(10) > 0 ? [random.pick(ranges), random.pick(ranges)] : [[0, bytes.length]]
  const [start, length] = picks.sort((a, b) => b[1] - a[1])[0]!
  return Math.min(start + random.below(length), Math.max(0, bytes.length - 1))
}

/** One change to a binary file. It may be made in place. */
export function mutateBytes(bytes: Buffer, ranges: readonly Range[], random: Random): Buffer {
  if (bytes.length < 16) return bytes
  const at = Math.min(placeIn(bytes, ranges, random), bytes.length - 8)
  const kind = random.below(40)
  if (kind === 0) return bytes.subarray(0, at)
  if (kind === 1) return Buffer.concat([bytes.subarray(0, at), bytes.subarray(at + 1 + random.below(64))])
  if (kind < 4) return bytes.fill(random.pick([0, 0xff, 0x41]), at, Math.min(bytes.length, at + 2 ** random.below(13)))
  if (kind < 8) {
    const from = placeIn(bytes, ranges, random)
    bytes.copy(bytes, at, from, from + 2 ** random.below(8))
  } else if (kind < 16) bytes[at]! ^= 1 << random.below(8)
  else if (kind < 22) bytes[at] = random.below(256)
  else {
    // A 32-bit field is aligned relative to the start of the range that was read, but not necessarily within the file.
    const [start] = ranges.find(([first, length]) => at >= first && at < first + length) ?? [0]
    const field = at - ((at - start) % 4)
    const nearby = bytes.readUInt32LE(field) + random.pick([-16, -2, -1, 1, 2, 16, 64])
    bytes.writeUInt32LE((kind < 30 ? nearby : random.pick(EDGES)) >>> 0, field)
  }
  return bytes
}

function replaceOne(text: string, pattern: RegExp, random: Random, replacement: (old: string) => string): string {
  const matches = [...text.matchAll(pattern)]
  if (matches.length === 0) return text
  const { index, 0: old } = random.pick(matches)
  return text.slice(0, index) + replacement(old) + text.slice(index + old.length)
}

/** One change to a text. `others` are more texts of its kind, to borrow from. */
export function mutateText(text: string, others: readonly string[], random: Random): string {
  const lines = text.split('\n')
  const at = random.below(lines.length)
  const line = lines[at]!
  const cut = random.below(line.length + 1)
  const borrowed = (): string => random.pick(random.pick(others).split('\n'))
  const word = (): string => random.pick(borrowed().match(/\w+/g) ?? WORDS)
  const changes: (() => string[])[] = [
    () => [],
    () => [line, borrowed()],
    () => [borrowed()],
    () => Array.from({ length: 2 ** random.below(9) }, () => line.slice(0, 1000)),
    () => [line.slice(0, cut)],
    () => [line.slice(cut)],
    () => [line.slice(0, cut), line.slice(cut)],
    () => [line.slice(0, cut) + borrowed().slice(cut)],
    () => [line.slice(0, cut) + random.pick(MARKS) + line.slice(cut + random.below(2))],
    () => [
      line.slice(0, cut) + line.slice(cut, cut + 1 + random.below(6)).repeat(2 ** random.below(14)) + line.slice(cut),
    ],
    () => [replaceOne(line, /(?<=0x)[\da-f]+|\d+/g, random, () => random.pick(NUMBERS))],
    () => [replaceOne(line, /(?<=0x)[\da-f]+|\d+/g, random, () => String(random.below(300)))],
    () => [replaceOne(line, /\w+/g, random, word)],
    () => [replaceOne(line, /\w+/g, random, () => random.pick(WORDS))],
    () => [replaceOne(line, /,[^,;]*/g, random, (old) => old.repeat(random.below(3)))],
  ]
  const kind = random.below(changes.length + 2)
  if (kind === changes.length) return lines.slice(0, at + 1).join('\n')
  if (kind > changes.length) lines.splice(at, random.below(20))
  else lines.splice(at, 1, ...changes[kind]!())
  return lines.join('\n')
}

/** Changes one value of a JSON text, mostly into another of its type, so that it gets past a schema. */
export function mutateJson(text: string, random: Random): string {
  const root = { value: JSON.parse(text) as unknown }
  const slots: [holder: Record<string, unknown>, key: string][] = []
  const visit = (holder: Record<string, unknown>): void => {
    for (const [key, value] of Object.entries(holder)) {
      slots.push([holder, key])
      if (typeof value === 'object' && value) visit(value as Record<string, unknown>)
    }
  }
  visit(root)
  const [holder, key] = random.pick(slots)
  const old = holder[key]
  const alike = slots.map(([each, name]) => each[name]).filter((value) => typeof value === typeof old)
  const odd: unknown[] = [null, undefined, [], {}, '', -1, true]
  if (random.below(4) === 0) holder[key] = random.pick(odd)
  else if (typeof old === 'number') holder[key] = random.pick([...EDGES, -1, 0.5, 2 ** 53])
  else if (typeof old === 'string' && random.below(2)) holder[key] = mutateText(old, [old], random)
  else if (Array.isArray(old)) holder[key] = random.pick([[], old.slice(1), [...old, ...old]])
  else holder[key] = structuredClone(random.pick(alike))
  return JSON.stringify(root.value ?? null)
}
