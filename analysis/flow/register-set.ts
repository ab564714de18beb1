import { REGISTER_COUNT, type RegisterId } from '../semantics/registers'

const WORDS = Math.ceil(REGISTER_COUNT / 32)
const EMPTY = Array.from({ length: WORDS }, () => 0)

export class RegisterSet {
  private readonly words: number[] = EMPTY.slice()

  constructor(ids: readonly RegisterId[] = []) {
    for (const id of ids) this.add(id)
  }

  has(id: RegisterId): boolean {
    return (this.words[id >> 5]! & (1 << id)) !== 0
  }

  add(id: RegisterId): void {
    this.words[id >> 5]! |= 1 << id
  }

  delete(id: RegisterId): void {
    this.words[id >> 5]! &= ~(1 << id)
  }

  /** Adds the members of `other`, or those of them that are also in `mask`. True if that added any. */
  addAll(other: RegisterSet, mask: RegisterSet | null = null): boolean {
    let added = 0
    for (let at = 0; at < WORDS; at++) {
      const fresh = other.words[at]! & (mask ? mask.words[at]! : -1) & ~this.words[at]!
      this.words[at]! |= fresh
      added |= fresh
    }
    return added !== 0
  }

  copy(): RegisterSet {
    const copy = new RegisterSet()
    copy.addAll(this)
    return copy
  }

  /** Its members that are in a mask. With no mask it is this same set. */
  within(mask: RegisterSet | null): RegisterSet {
    if (!mask) return this
    const common = new RegisterSet()
    common.addAll(this, mask)
    return common
  }

  complement(): RegisterSet {
    const others = new RegisterSet()
    for (let at = 0; at < WORDS; at++) others.words[at] = ~this.words[at]!
    return others
  }

  /** Ascending. */
  members(): RegisterId[] {
    const ids: RegisterId[] = []
    for (let id = 0; id < REGISTER_COUNT; id++) if (this.has(id)) ids.push(id)
    return ids
  }
}
