import { REGISTER_COUNT } from '../../isa/registers'
import { computeWith, type ValueOf } from '../../isa/values/value'
import { extended, lowestLane } from '../../isa/values/words'
import { contentsAt } from '../executor/accesses'
import { computed } from '../executor/compute'
import { hasLane, UNIFORM, type Vector } from '../executor/vector'
import type { Origin, Warp } from '../executor/warp'
import type { Trace, Word } from './trace'

/** What one sweep finds can let the next find more in the other direction, but seldom more often than this. */
const MOST_SWEEPS = 13

/** The inputs of the operation that is being worked back. A long loop has very many, so the list is used again. */
const tried = [0, 0, 0, 0, 0, 0]

/**
 * Improves a trace with what is learnt after its run, such as the registers that a dump holds. A word that was unknown or
 * unsure takes the new value, and so do those that follow from it and those that it can be worked back to.
 */
export class Inference {
  /**
   * For each vector's id, a mask of the lanes whose value was supplied from outside or inferred from a later result,
   * instead of computed from its inputs.
   */
  private told: Int32Array = new Int32Array()
  /** By a vector's id, the sweep in which it last changed. Sweeps go backwards and forwards through the trace in turn. */
  private changedIn: Int32Array = new Int32Array()
  private sweep = 1
  private lastChange = 0

  constructor(readonly trace: Trace) {}

  /** Takes a word's value as known. Without `isSure`, it is only taken where nothing else is known. Null makes it unknown. */
  tell({ vector, lane }: Word, word: number | null, isSure = true): void {
    const bit = vector.bitOf(lane)
    if (vector.id < 0 || ((isSure ? vector.open : vector.unknown) & bit) === 0) return
    this.change(vector, lane, word, isSure)
    this.told[vector.id]! |= bit
  }

  /** Works out all that follows from what has been told. A sweep looks only at what has changed since the last one in its direction. */
  settle(): void {
    const { origins } = this.trace
    const first = this.sweep
    for (let count = 0; count < MOST_SWEEPS && this.lastChange >= Math.max(first, this.sweep - 1); count++) {
      const since = Math.max(first, this.sweep++ - 1)
      if (count % 2 === 0)
        for (let id = Math.min(this.told.length, origins.length) - 1; id >= 0; id--) {
          if (this.told[id] !== 0 && (this.changedIn[id]! >= since || this.hasNewInputs(origins[id]!, since)))
            this.workBack(origins[id]!)
        }
      else
        for (let id = 0; id < origins.length; id++)
          if (origins[id]!.vector.open !== 0 && this.hasNewInputs(origins[id]!, since)) this.workForward(origins[id]!)
    }
    this.sweep++
  }

  private hasNewInputs({ inputs, forwarded }: Origin, since: number): boolean {
    const { changedIn } = this
    for (let nth = 0; nth < inputs.length; nth++)
      if (inputs[nth]!.id >= 0 && changedIn[inputs[nth]!.id]! >= since) return true
    for (let lane = 0; forwarded && lane < forwarded.length; lane++) {
      const id = forwarded[lane]?.store.data.id ?? -1
      if (id >= 0 && changedIn[id]! >= since) return true
    }
    return false
  }

  private change(vector: Vector, lane: number, word: number | null, isSure: boolean): void {
    const bit = vector.bitOf(lane)
    vector.set(lane, word ?? 0)
    vector.unknown = word === null ? vector.unknown | bit : vector.unknown & ~bit
    vector.unsure = isSure ? vector.unsure & ~bit : vector.unsure | bit
    if (vector.id >= this.told.length) {
      // A register that is first asked for after the run adds to the trace.
      const longer = (old: Int32Array): Int32Array => {
        const copy = new Int32Array(this.trace.origins.length + REGISTER_COUNT)
        copy.set(old)
        return copy
      }
      ;[this.told, this.changedIn] = [longer(this.told), longer(this.changedIn)]
    }
    this.changedIn[vector.id] = this.lastChange = this.sweep
  }

  private workBack(origin: Origin): void {
    const { vector, value, inputs, forwarded } = origin
    if (value.kind === 'operation' && !value.operation.linearIn) return
    const open = forwarded ? -1 : inputs.reduce((all, input) => all | input.open, 0)
    let lanes = open & this.told[vector.id]! & ~vector.open
    if (vector.spread === UNIFORM && value.kind !== 'shuffle') lanes &= 1
    if (value.kind !== 'select') for (; lanes !== 0; lanes &= lanes - 1) this.workBackIn(origin, lowestLane(lanes))
    else if ((lanes &= ~inputs[0]!.open) !== 0) {
      const first = inputs[0]!.nonZero(lanes)
      this.copyBack(vector, inputs[1]!, first)
      this.copyBack(vector, inputs[2]!, lanes & ~first)
    }
  }

  /**
   * While a warp is diverged, each write to a register leaves the inactive lanes unchanged. So what is known of those
   * lanes in `result` also holds in `input`, the register's earlier value, and is copied for all of them at once.
   */
  private copyBack(result: Vector, input: Vector, copied: number): void {
    const lanes = copied & input.open
    if (lanes === 0 || input.id < 0) return
    this.tell({ vector: input, lane: lowestLane(lanes) }, result.get(lowestLane(lanes)))
    for (let rest = lanes & input.open; rest !== 0; rest &= rest - 1) {
      const lane = lowestLane(rest)
      input.words[lane] = result.words[lane & result.spread]!
    }
    input.unknown &= ~lanes
    input.unsure &= ~lanes
    this.told[input.id]! |= lanes
  }

  private workBackIn({ vector, value, inputs, forwarded, step }: Origin, lane: number): void {
    const result = vector.get(lane)
    let open = 0
    for (let nth = 0; nth < inputs.length; nth++) open |= ((inputs[nth]!.open >>> lane) & 1) << nth
    if (value.kind === 'shuffle') {
      const from = open & 2 ? -1 : inputs[1]!.get(lane)
      if (from >= 0 && hasLane(step!.executing, from)) this.tell({ vector: inputs[0]!, lane: from }, result)
    } else if (value.kind === 'load') {
      const found = value.size === 4 && !(open & 1) && forwarded![lane]
      if (found && !found.isDoubtful && !hasLane(found.store.address.open, found.lane))
        this.tell({ vector: found.store.data, lane: found.lane }, result)
    } else if (value.kind === 'operation' && (open & (open - 1)) === 0 && open & value.operation.linearIn!) {
      const nth = lowestLane(open)
      for (let each = 0; each < tried.length; each++) tried[each] = each === nth ? 0 : (inputs[each]?.get(lane) ?? 0)
      const atZero = computeWith(value.operation, tried)
      tried[nth] = 1
      const slope = (computeWith(value.operation, tried) - atZero) | 0
      if (slope === 1 || slope === -1) this.tell({ vector: inputs[nth]!, lane }, Math.imul(slope, result - atZero))
    }
  }

  private workForward(origin: Origin): void {
    const { vector, value, inputs, step } = origin
    const better = step && computed(value, inputs, step)
    if (!better && value.kind !== 'load') return
    // A word that was told stays as it is, unless a sure one can now be computed.
    let lanes = vector.open & ~(this.told[vector.id]! & (better?.open ?? -1))
    if (better) lanes &= ~(better.unknown & vector.unknown)
    if (vector.spread === UNIFORM) lanes &= 1
    else if (!better) lanes &= step!.lanes
    for (; lanes !== 0; lanes &= lanes - 1) {
      const lane = lowestLane(lanes)
      const word = better ? better.valueIn(lane) : this.loadedAgain(origin, lane)
      const isSure = better ? !hasLane(better.open, lane) : word !== null && isSurelyForwarded(origin, lane)
      if (isSure || word !== vector.valueIn(lane)) this.change(vector, lane, word, isSure)
    }
  }

  /** What a load gives, now that more is known of its address or of what was stored there. */
  private loadedAgain({ value, inputs, forwarded, step }: Origin, lane: number): number | null {
    const load = value as ValueOf<'load'>
    const found = forwarded![lane]
    if (!found) return contentsAt(step!.warp as Warp, load, inputs, lane)
    const word = found.store.data.valueIn(found.lane)
    return word === null ? null : extended(word >>> found.shift, 8 * load.size, false) >>> 0
  }
}

/** Whether a load surely gives a lane the word that a store of the same run has put there. */
function isSurelyForwarded({ inputs, forwarded }: Origin, lane: number): boolean {
  const found = forwarded![lane]
  if (!found || found.isDoubtful || hasLane(inputs[0]!.open, lane)) return false
  return !hasLane(found.store.data.open | found.store.address.open, found.lane)
}
