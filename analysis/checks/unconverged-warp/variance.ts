import { remember } from '../../../parsers/lazy'
import type { Instruction, Pattern, SassFunction } from '../../../parsers/sass/model'
import type { BasicBlock } from '../../flow/blocks'
import { type Flow, flowOf } from '../../flow/flow'
import { type ForwardProblem, solveForward } from '../../flow/forward'
import type { ValueEdge } from '../../flow/value-edges'
import { ALWAYS } from '../../isa/conditions'
import { type EffectTable, effectTableOf } from '../../isa/effect-table'
import { effectsOf } from '../../isa/effects'
import {
  broadcastLane,
  ignoresLaneBits,
  isSameRegister,
  keepsOtherBytes,
  mayIgnoreLaneBits,
  parksPredicate,
  permutesBytes,
  picksLane,
  readsSpecial,
  unparksPredicate,
} from '../../isa/idioms'
import { convergenceOf, opcodeOf } from '../../isa/opcodes'
import { isPredicate, isUniformFile, type RegisterId, registerRun, RegisterSet } from '../../isa/registers'

const LANE_SPECIAL = /^SR_(TID(\.X)?|LANEID|(EQ|LT|LE|GT|GE)MASK)$/
function isLaneSource(instruction: Instruction): boolean {
  const source = instruction.pattern.operands[1]
  return source?.kind === 'special' ? LANE_SPECIAL.test(source.name) : convergenceOf(instruction).result === 'per-lane'
}

/**
 * Whether an instruction needs special handling. Any other instruction's result varies between lanes exactly if one of
 * the registers that it reads does.
 */
function treatsLanesSpecially(pattern: Pattern): boolean {
  return (
    readsSpecial(pattern) || opcodeOf(pattern).convergence !== undefined || picksLane(pattern) || permutesBytes(pattern)
  )
}

const [KEEPS, DROPS, UNTESTED] = [0, 1, 2]

/**
 * A divergence analysis, which finds the values that depend on something that differs between the lanes of a warp.
 * Values of untraceable origin count as uniform: arguments, results of external calls, reloads of spilled registers and
 * predicates, and the y and z of the thread index.
 */
export class LaneVariance implements ForwardProblem {
  private readonly flow: Flow
  private readonly effects: EffectTable
  /** Has a 1 for each instruction that depends on a register that varies. */
  private readonly readsVarying: Uint8Array
  private readonly isSource: Uint8Array
  /** The registers that an instruction's result depends on, where those are not all that it reads. */
  private readonly fewerInputs = new Map<number, readonly RegisterId[]>()
  /** The registers into which a special register is read somewhere. */
  private readonly holdsSpecial = new RegisterSet()
  /** For each register, whether some instruction saves predicate bits in it, as `P2R` does. */
  private readonly holdsParked = new Map<RegisterId, boolean>()
  private readonly inputsByRoutine = new Map<number, RegisterSet>()
  /** Says for each instruction whether it `KEEPS` or `DROPS` the variance of its inputs. */
  private readonly passing: Uint8Array

  constructor(private readonly fn: SassFunction) {
    this.flow = flowOf(fn)
    this.effects = effectTableOf(fn)
    this.readsVarying = new Uint8Array(fn.instructions.length)
    this.isSource = new Uint8Array(fn.instructions.length)
    this.passing = new Uint8Array(fn.instructions.length)
    this.effects
      .where((pattern) => mayIgnoreLaneBits(pattern) || unparksPredicate(pattern))
      .forEach((index) => (this.passing[index] = UNTESTED))
    for (const index of this.effects.where(treatsLanesSpecially)) {
      const inputs = this.findFewerInputs(index)
      if (inputs) this.fewerInputs.set(index, inputs)
      if (isLaneSource(fn.instructions[index]!)) this.isSource[index] = 1
    }
    for (const index of this.effects.where(readsSpecial)) this.holdsSpecial.addEach(effectsOf(fn, index).writes)
    solveForward(this.flow.cfg, this.flow.values(), new RegisterSet(), this)
  }

  /** Whether an instruction, such as a branch, depends on a value that varies. */
  dependsOnLane(index: number): boolean {
    return this.readsVarying[index] === 1
  }

  /**
   * Finds the shortest chain of instructions from a lane-dependent source to the instruction at `index`, which is not
   * included. Empty if there is none.
   */
  trace(index: number): number[] {
    const readBy = new Map([[index, -1]])
    for (const reader of readBy.keys()) {
      if (this.isSource[reader]) {
        const chain: number[] = []
        for (let step = reader; step !== index; step = readBy.get(step)!) chain.push(step)
        return chain
      }
      for (const register of this.fewerInputs.get(reader) ?? effectsOf(this.fn, reader).reads) {
        const { indices } = this.flow.definitionsOf(reader, register)
        // A register is followed only if all its reaching definitions vary. Registers are reused, so a varying
        // definition among uniform ones is usually on a path that cannot be taken.
        if (isUniformFile(register) || !indices.every((writer) => this.resultVaries(writer))) continue
        for (const writer of indices) if (!readBy.has(writer)) readBy.set(writer, reader)
      }
    }
    return []
  }

  advance({ first, last }: BasicBlock, varying: RegisterSet): void {
    for (let index = first; index <= last; index++) this.pass(index, varying)
  }

  private pass(index: number, varying: RegisterSet): void {
    const { registers, firstRead, firstWrite, guards, mayWrite } = this.effects
    if (!this.readsVarying[index] && this.hasVaryingInput(index, varying)) this.readsVarying[index] = 1
    varying.deleteEach(mayWrite[index]!)
    for (let at = firstWrite[index]!; at < firstRead[index + 1]!; at++) {
      const register = registers[at]!
      if (this.resultVaries(index)) {
        if (!isUniformFile(register)) varying.add(register)
      } else if (guards[index] === ALWAYS) varying.delete(register)
    }
  }

  private hasVaryingInput(index: number, varying: RegisterSet): boolean {
    const { registers, firstRead, firstWrite } = this.effects
    const inputs = this.fewerInputs.get(index)
    if (inputs) return inputs.some((register) => varying.has(register))
    for (let at = firstRead[index]!; at < firstWrite[index]!; at++) if (varying.has(registers[at]!)) return true
    return false
  }

  /**
   * Propagates variance along an edge. A local function's results vary only at the call sites that pass it a varying
   * input.
   */
  across(edge: ValueEdge, varying: RegisterSet, arrived: RegisterSet): boolean {
    if (edge.kind === 'return') return false
    const grew = arrived.addAll(varying, edge.registers)
    return (edge.kind === 'past-call' && this.addResults(edge.from, varying, arrived)) || grew
  }

  private addResults(call: number, varying: RegisterSet, arrived: RegisterSet): boolean {
    const { blocks, routines } = this.flow.cfg
    let grew = false
    for (const entry of blocks[call]!.targets) {
      const { reads, writes } = routines.get(entry)!
      const inputs = remember(this.inputsByRoutine, entry, () =>
        this.flow.liveness().before(blocks[entry]!.first).within(reads),
      )
      if (varying.overlaps(inputs)) grew = arrived.addAll(writes) || grew
    }
    return grew
  }

  private resultVaries(index: number): boolean {
    if (this.isSource[index]) return true
    if (!this.dependsOnLane(index)) return false
    if (this.passing[index] === UNTESTED)
      this.passing[index] = this.keepsOnlyWarpIndex(index) || this.restoresPredicate(index) ? DROPS : KEEPS
    return this.passing[index] === KEEPS
  }

  private findFewerInputs(index: number): readonly RegisterId[] | null {
    const instruction = this.fn.instructions[index]!
    if (convergenceOf(instruction).result === 'warp-wide') return []
    // A broadcast varies only if the choice of lane does.
    const lane = broadcastLane(instruction)
    if (lane) return lane.kind === 'register' ? registerRun(lane, 1) : []
    // When a narrow value is put into a register, the bytes above it are left over from the register's old value. That
    // old value is not counted as an input.
    if (!keepsOtherBytes(instruction, 3)) return null
    const { operands } = instruction
    if (isSameRegister(operands[0], operands[1]) || !isSameRegister(operands[0], operands[3])) return null
    const { reads, writes } = effectsOf(this.fn, index)
    return reads.filter((id) => id !== writes[0])
  }

  /** The one register that an instruction reads. Null if it reads more, or none. */
  private soleRead(index: number): RegisterId | null {
    const { registers, firstRead, firstWrite } = this.effects
    return firstWrite[index] === firstRead[index]! + 1 ? registers[firstRead[index]!]! : null
  }

  /**
   * Whether an instruction restores a predicate that was saved in a general register, as by `P2R`. Its result counts as
   * uniform: the predicates in one register are not tracked separately, and one that varies must not make the others
   * seem to vary.
   */
  private restoresPredicate(index: number): boolean {
    const register = this.soleRead(index)
    if (register === null || !unparksPredicate(this.fn.instructions[index]!)) return false
    if (!effectsOf(this.fn, index).writes.every(isPredicate)) return false
    const parks = (writer: number): boolean => parksPredicate(this.fn.instructions[writer]!)
    if (!remember(this.holdsParked, register, () => this.effects.writersOf(register).some(parks))) return false
    return this.flow.definitionsOf(index, register).indices.some(parks)
  }

  /** `tid >> 5`, `tid & ~31` and `tid < 64` are the same throughout a warp. */
  private keepsOnlyWarpIndex(index: number): boolean {
    const register = this.soleRead(index)
    if (register === null || !this.holdsSpecial.has(register)) return false
    const { indices } = this.flow.definitionsOf(index, register)
    return (
      indices.every((writer) => readsSpecial(this.fn.instructions[writer]!.pattern)) &&
      ignoresLaneBits(this.fn.instructions[index]!)
    )
  }
}
