import type { Lane } from '../../../parsers/cuda-core/threads'
import type { Instruction } from '../../../parsers/sass/model'
import { WARP_SIZE } from '../../isa/abi'
import { instructionOf } from '../../isa/address-terms'
import { controlOf, convergenceOf } from '../../isa/opcodes'
import { ALL_REGISTERS, type RegisterId } from '../../isa/registers'
import { SassProgram } from '../../isa/sass-program'
import { Block } from '../executor/block'
import { maskOf } from '../executor/vector'
import type { Launch } from '../launch'
import { GuidedRun, passOver, type Setting } from './guided-run'
import { type History, stretchItem } from './history'
import type { LaneValues } from './lane-values'
import type { Recovery } from './recovery'
import { registersOf, threadNumber } from './snapshot'

/**
 * Runs some lanes along the instructions that they must have executed, and works their values back from where they stopped.
 * That passes over loops of any length, and needs no launch.
 */
export function runHistory(setting: Setting, history: History, lanes: readonly Lane[]): GuidedRun {
  const guided = new GuidedRun(setting, { goalOf: () => null }, false, -1)
  const { run } = guided
  const mask = maskOf(lanes.map(({ id }) => id))
  const block = new Block(run.device, [...setting.block], [], false)
  guided.follow(run.addWarp(block, Math.floor(threadNumber(lanes[0]!) / WARP_SIZE), mask))
  const { recovery } = guided
  const { warp } = guided.own
  // Other lanes may have taken part in any vote on the way.
  warp.lost = ~mask || 1
  let last = { program: setting.launch.program, index: 0 }
  for (const item of history.items) {
    const instruction = item.step && instructionOf(item.step)
    if (item.step) last = { program: SassProgram.of(item.step.sass), index: item.step.index }
    const isLocalCall = instruction?.targets && controlOf(instruction) === 'call'
    if (!instruction || isLocalCall || !warp.execute(last.program, last.index, mask))
      passOver(warp, last, mask, item.step ? stretchItem(item.step.sass, [last.index], null) : item)
    else if (convergenceOf(instruction).waitsFor) block.shared.reset()
  }
  recovery.executions = [recovery.log.steps[history.focus]!]
  const onlyRead = ALL_REGISTERS.filter((id) => warp.registers[id] && !recovery.log.writerOf(id, history.end))
  recovery.stopAt(lanes, history.end, [...recovery.log.written(), ...onlyRead])
  recovery.inference.settle()
  return guided
}

/** One lane's values at any point of its history. */
export class Replay {
  readonly recovery: Recovery

  constructor(
    readonly history: History,
    private readonly guided: GuidedRun,
    readonly lane: Lane,
  ) {
    this.recovery = guided.recovery
  }

  before(position: number): LaneValues {
    const { log } = this.recovery
    return {
      register: (id) => {
        const dumped = this.nextWriterOf(id, position) === null ? registersOf(this.lane)(id) : null
        return dumped?.confidence === 'recorded'
          ? dumped
          : (this.recovery.known(log.before(position, id), this.lane.id) ?? dumped)
      },
      constant: (bank, offset) => {
        const given = this.guided.run.launch.constant(bank, offset)
        const value = given ?? this.constant(bank, offset)
        return value === null ? null : { value, confidence: given === null ? 'derived' : 'recorded' }
      },
    }
  }

  /**
   * Gives a constant that the replay has learnt. A light dump has no constant banks, but a register may still hold what
   * was read from one.
   */
  readonly constant: Launch['constant'] = (bank, offset) => {
    const vector = this.guided.run.constantAt(bank, offset)
    return vector?.open === 0 ? vector.valueIn(0) : null
  }

  /** The position of what last changed a register before a position, or null. */
  writerOf(register: RegisterId, position: number): number | null {
    return this.recovery.log.writerOf(register, position)?.position ?? null
  }

  /** The position of what first changes a register at or after a position, or null. */
  nextWriterOf(register: RegisterId, position: number): number | null {
    const writer = this.recovery.log.nextWriterOf(register, position)?.position ?? Infinity
    return writer < this.history.end ? writer : null
  }

  /** Whether a register is the same each time that the loop around the instruction in focus comes to it. */
  isLoopInvariant(register: RegisterId): boolean {
    const loop = this.history.items.findIndex(({ repeatsFocus }) => repeatsFocus)
    return loop >= 0 && (this.writerOf(register, this.history.focus) ?? -1) < loop
  }

  instructionAt(position: number): Instruction | null {
    const step = this.history.items[position]?.step
    return step ? instructionOf(step) : null
  }
}
