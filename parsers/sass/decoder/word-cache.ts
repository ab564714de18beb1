/** A word, as four 32-bit numbers from the least significant. */
export type Quad = Int32Array

/** Something whose value depends only on the bits of a word under `depends`. */
export interface Cacheable {
  /** Above 0. */
  id: number
  depends: Quad
}

const SLOT_BITS = 15

/** Recent values, each under its subject and the bits that it depends on. A collision replaces the older. */
export class WordCache<Subject extends Cacheable, Value> {
  private readonly keys = new Int32Array(5 << SLOT_BITS)
  // oxlint-disable-next-line unicorn/no-new-array -- filling it would slow every start
  private readonly values = new Array<Value>(1 << SLOT_BITS)

  constructor(private readonly compute: (subject: Subject, word: Quad) => Value) {}

  get(subject: Subject, word: Quad): Value {
    const { id, depends } = subject
    const { keys } = this
    const a = word[0]! & depends[0]!
    const b = word[1]! & depends[1]!
    const c = word[2]! & depends[2]!
    const d = word[3]! & depends[3]!
    const slot = mix(mix(mix(mix(mix(0, id), a), b), c), d) >>> (32 - SLOT_BITS)
    const at = slot * 5
    if (keys[at] !== id || keys[at + 1] !== a || keys[at + 2] !== b || keys[at + 3] !== c || keys[at + 4] !== d) {
      this.values[slot] = this.compute(subject, word)
      keys[at] = id
      keys[at + 1] = a
      keys[at + 2] = b
      keys[at + 3] = c
      keys[at + 4] = d
    }
    return this.values[slot]!
  }
}

function mix(hash: number, value: number): number {
  return Math.imul((hash ^ (hash >>> 15)) + value, 0x9e3779b1)
}

export function toQuad(value: bigint): Quad {
  return Int32Array.of(...[0n, 32n, 64n, 96n].map((shift) => Number(BigInt.asIntN(32, value >> shift))))
}

export function toBigInt(word: Quad): bigint {
  let value = 0n
  for (let index = 3; index >= 0; index--) value = (value << 32n) | BigInt(word[index]! >>> 0)
  return value
}
