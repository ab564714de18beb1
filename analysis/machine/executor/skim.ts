import { lowestLane } from '../../isa/values/words'
import { choose, merge, operateOn, operateOnDoubles, shuffle } from './compute'
import {
  ARITHMETIC,
  BRANCH,
  CONDITION,
  END,
  GUARD,
  GUARD_END,
  HEADER_SIZE,
  KIND,
  NODES_END,
  OTHER,
  type PackedCode,
  TARGET,
} from './packed-code'
import { hasLane, NEVER, SPREAD, UNIFORM, Vector } from './vector'
import type { Warp } from './warp'

/**
 * The executor's fast path. It runs arithmetic and branches in one warp without making a `Step` for each, with the same
 * results as `Warp.execute`. It stops before anything else, such as a load, a divergent branch, or a predicate whose
 * value is not certain.
 */
export class Skimmer {
  /** A bit for each slot that holds a temporary result of the current instruction. Those are recycled when it ends. */
  private owned = 0
  /** How many slots this instruction has filled. */
  private results = 0

  constructor(
    private readonly warp: Warp,
    private readonly packed: PackedCode,
    private readonly reached: Uint8Array | undefined,
  ) {}

  /**
   * Runs from instruction `from`, and returns the index of the first instruction that it did not run. Unless `isAlone`
   * says that the warp has no other diverged lanes, it stops at every branch, so that the scheduler can switch to them.
   */
  run(from: number, lanes: number, mostSteps: number, isAlone: boolean): number {
    const { packed, reached } = this
    const { code } = packed
    let [index, steps] = [from, 0]
    for (let start; steps < mostSteps && (start = packed.startOf(index)) > 0; steps++) {
      const kind = code[start + KIND]!
      if (!isAlone && kind !== ARITHMETIC && kind !== OTHER) break
      const guardEnd = code[start + GUARD_END]!
      this.owned = this.results = 0
      if (guardEnd > start + HEADER_SIZE) this.evaluate(start + HEADER_SIZE, guardEnd, lanes, lanes)
      const guard = this.operand(code[start + GUARD]!)
      let taken = guard.nonZero(lanes)
      if ((guard.open & lanes) !== 0 || (taken !== 0 && kind > BRANCH)) break
      let next = index + 1
      if (taken !== 0) {
        const nodesEnd = code[start + NODES_END]!
        if (nodesEnd > guardEnd) this.evaluate(guardEnd, nodesEnd, taken, lanes)
        if (kind === BRANCH) {
          const condition = this.operand(code[start + CONDITION]!)
          const holds = condition.nonZero(taken)
          if ((condition.open & taken) !== 0 || (holds !== 0 && holds !== lanes)) break
          taken = holds
          if (holds !== 0) next = code[start + TARGET]!
        } else
          for (let at = nodesEnd, end = code[start + END]!; at < end; at += 2)
            this.write(code[at]!, code[at + 1]!, taken)
      }
      for (let rest = this.owned | 0; rest !== 0; rest &= rest - 1) packed.slots[lowestLane(rest)]!.recycle()
      if (reached) reached[index]! |= (taken !== 0 ? 1 : 0) | (taken !== lanes ? 2 : 0)
      this.forgetDead(index)
      index = next
    }
    this.warp.steps += steps
    return index
  }

  /**
   * Clears the registers that are dead after an instruction. Their vectors are recycled, and are likely still in the
   * CPU's cache when they are used again.
   */
  forgetDead(index: number): void {
    const dead = this.packed.deadAfter[index]
    const { registers } = this.warp
    for (let nth = 0; dead && nth < dead.length; nth++) {
      if (registers[dead[nth]!]?.isPrivate) registers[dead[nth]!]!.recycle()
      registers[dead[nth]!] = undefined
    }
  }

  private operand(operand: number): Vector {
    return operand < 0 ? this.packed.slots[~operand]! : (this.warp.registers[operand] ?? this.warp.register(operand))
  }

  /**
   * Evaluates the nodes in `code` from `from` to `end`. `lanes` are those whose guard is true, and `present` are all
   * that stand at the instruction.
   */
  private evaluate(from: number, end: number, lanes: number, present: number): void {
    const { code, routines, slots } = this.packed
    for (let at = from; at < end;) {
      const { value, inputs, operation, loops } = routines[code[at]!]!
      const a = inputs > 0 ? this.operand(code[at + 1]!) : NEVER
      const b = inputs > 1 ? this.operand(code[at + 2]!) : NEVER
      const c = inputs > 2 ? this.operand(code[at + 3]!) : NEVER
      const slot = this.results++
      if (operation) {
        const d = inputs > 3 ? this.operand(code[at + 4]!) : NEVER
        const e = inputs > 4 ? this.operand(code[at + 5]!) : NEVER
        const f = inputs > 5 ? this.operand(code[at + 6]!) : NEVER
        if (operation.wordOf) {
          operateOnDoubles(operation, loops, slots, slot, lanes, a, b, c, d, e, f)
          this.owned |= 1 << this.results++
        } else slots[slot] = operateOn(operation, loops, true, lanes, a, b, c, d, e, f)
        this.owned |= 1 << slot
      } else if (value.kind === 'select') {
        slots[slot] = choose(a, b, c, true)
        this.owned |= 1 << slot
      } else if (value.kind === 'register') slots[slot] = this.warp.register(value.id)
      else if (value.kind === 'constant') slots[slot] = this.warp.constant(value, a, null)
      else slots[slot] = value.kind === 'special' ? this.warp.special(value, present, null) : Vector.unknown(SPREAD)
      at += 1 + inputs
    }
  }

  /**
   * Copies a slot to a register in some lanes. `target` is the register's number, or `~number` for a uniform register.
   */
  private write(target: number, slot: number, lanes: number): void {
    const { warp } = this
    const id = target < 0 ? ~target : target
    const old = warp.registers[id]
    let value = this.packed.slots[slot]!
    const isOwned = slot < 32 && hasLane(this.owned, slot)
    let isPrivate = true
    if (target >= 0 && (warp.live & ~lanes) !== 0) {
      if (old?.isPrivate && old.overwrite(lanes, value)) return
      value = merge(lanes, value, old ?? warp.register(id), SPREAD, true)
    } else if (target < 0 && value.spread !== UNIFORM) value = shuffle(value, Vector.of(lowestLane(lanes)), lanes)
    else if (isOwned) this.owned &= ~(1 << slot)
    else isPrivate = false
    value.isPrivate = isPrivate
    warp.registers[id] = value
    if (old?.isPrivate) old.recycle()
  }
}
