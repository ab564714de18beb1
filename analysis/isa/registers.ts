import { type Operand, type RegisterFile, registerName, type RegisterOperand } from '../../parsers/sass/model'

/** A register of R, UR, P or UP as one small integer. Ids ascend by file, then by index. */
export type RegisterId = number

/** The files that hold values. Convergence barriers and scoreboards are not tracked. */
export type ValueFile = Exclude<RegisterFile, 'B' | 'SB'>

const FILES: Record<ValueFile, { first: RegisterId; size: number }> = {
  R: { first: 0, size: 255 },
  UR: { first: 256, size: 255 },
  P: { first: 512, size: 7 },
  UP: { first: 519, size: 7 },
}

export const FIRST_PREDICATE: RegisterId = FILES.P.first

/** Every id is below this. */
export const REGISTER_COUNT = FILES.UP.first + FILES.UP.size

export function isValueFile(file: RegisterFile): file is ValueFile {
  return file !== 'B' && file !== 'SB'
}

export function registerId(file: ValueFile, index: number): RegisterId {
  return FILES[file].first + index
}

/** The first id of a file, and the id after its last. */
export function fileRange(file: ValueFile): [start: RegisterId, end: RegisterId] {
  return [FILES[file].first, FILES[file].first + FILES[file].size]
}

export function fileOf(id: RegisterId): ValueFile {
  if (id < FILES.P.first) return id < FILES.UR.first ? 'R' : 'UR'
  return id < FILES.UP.first ? 'P' : 'UP'
}

export function indexInFile(id: RegisterId): number {
  return id - FILES[fileOf(id)].first
}

export function isPredicate(id: RegisterId): boolean {
  return id >= FIRST_PREDICATE
}

/** Gives a register's name in SASS, such as `UR4`. */
export function registerLabel(id: RegisterId): string {
  return registerName({ file: fileOf(id), index: indexInFile(id) })
}

/**
 * Gives the ids of `count` consecutive registers, stopping at the end of the register file. Empty for a constant such
 * as RZ.
 */
export function registerRun({ file, index }: { file: RegisterFile; index: number }, count: number): RegisterId[] {
  const run: RegisterId[] = []
  if (index < 0 || !isValueFile(file)) return run
  const end = Math.min(index + count, FILES[file].size)
  for (let at = index; at < end; at++) run.push(registerId(file, at))
  return run
}

export function registersOfFile(file: ValueFile): RegisterId[] {
  return registerRun({ file, index: 0 }, FILES[file].size)
}

export const ALL_REGISTERS: readonly RegisterId[] = (['R', 'UR', 'P', 'UP'] as const).flatMap(registersOfFile)

const WORDS = Math.ceil(REGISTER_COUNT / 32)
const EMPTY = Array.from({ length: WORDS }, () => 0)

export class RegisterSet {
  private readonly words: number[] = EMPTY.slice()

  constructor(ids?: readonly RegisterId[]) {
    if (ids) this.addEach(ids)
  }

  static many(count: number): RegisterSet[] {
    const sets: RegisterSet[] = []
    while (sets.length < count) sets.push(new RegisterSet())
    return sets
  }

  has(id: RegisterId): boolean {
    return (this.words[id >> 5]! & (1 << id)) !== 0
  }

  add(id: RegisterId): void {
    this.words[id >> 5]! |= 1 << id
  }

  addEach(ids: readonly RegisterId[]): void {
    for (let at = 0; at < ids.length; at++) this.add(ids[at]!)
  }

  deleteEach(ids: readonly RegisterId[]): void {
    for (let at = 0; at < ids.length; at++) this.delete(ids[at]!)
  }

  /** Adds the ids from `first` up to `end` in a list. */
  addSome(ids: Uint16Array, first: number, end: number): void {
    const { words } = this
    for (let at = first; at < end; at++) words[ids[at]! >> 5]! |= 1 << ids[at]!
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

  assign(other: RegisterSet): void {
    for (let at = 0; at < WORDS; at++) this.words[at] = other.words[at]!
  }

  /** Gives a new set, of the members that are also in a mask. */
  within(mask: RegisterSet): RegisterSet {
    const common = new RegisterSet()
    common.addAll(this, mask)
    return common
  }

  overlaps(other: RegisterSet): boolean {
    return this.words.some((word, at) => (word & other.words[at]!) !== 0)
  }

  complement(): RegisterSet {
    const others = new RegisterSet()
    for (let at = 0; at < WORDS; at++) others.words[at] = ~this.words[at]!
    return others
  }

  /** Lists the members in ascending order. */
  members(): RegisterId[] {
    const ids: RegisterId[] = []
    for (let id = 0; id < REGISTER_COUNT; id++) if (this.has(id)) ids.push(id)
    return ids
  }
}

export function isPredicateOperand(
  operand: Operand | null | undefined,
): operand is RegisterOperand & { file: 'P' | 'UP' } {
  return operand?.kind === 'register' && (operand.file === 'P' || operand.file === 'UP')
}

const BY_LABEL = new Map(ALL_REGISTERS.map((id) => [registerLabel(id), id]))

export function registerLabelled(label: string): RegisterId | undefined {
  return BY_LABEL.get(label)
}

export function isUniformFile(id: RegisterId): boolean {
  return id >= FILES.UP.first || (id >= FILES.UR.first && id < FILES.P.first)
}
