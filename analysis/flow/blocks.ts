import { indexAtOffset } from '../../parsers/sass/instruction'
import { INSTRUCTION_SIZE, type Instruction, type SassFunction } from '../../parsers/sass/model'
import { OLDEST_ARCHITECTURE } from '../isa/abi'
import { type Transfer, transferOf } from '../isa/control'
import { effectTableOf } from '../isa/effect-table'
import { controlOf } from '../isa/opcodes'

export class BasicBlock {
  /** How the block's last instruction transfers control, or null if it only falls through. */
  transfer: Transfer | null = null
  /** The target blocks of the last instruction, if it is a branch or a call. */
  readonly targets: number[] = []
  /** A local call leads to the callee, and a return to the block after each call. */
  readonly successors: number[] = []
  readonly predecessors: number[] = []

  constructor(
    /** The block's position among the function's blocks. */
    readonly id: number,
    /** The indices of the block's first and last instruction. */
    readonly first: number,
    readonly last: number,
    /** The block that follows in the code. Null if there is none, or if instructions are missing in between. */
    readonly next: number | null,
  ) {}
}

/** Gives a block's successors within its own routine. A call is treated as falling through to the next block. */
export function stepsWithinRoutine({ transfer, targets, next }: BasicBlock): readonly number[] {
  const isJump = transfer !== null && transfer.kind !== 'call'
  if (isJump && !transfer.conditional) return targets
  const steps = isJump ? targets.slice() : []
  if (next !== null) steps.push(next)
  return steps
}

/** An instruction that transfers control, and its targets. Both are given as instruction indices. */
interface Exit {
  index: number
  transfer: Transfer
  targets: number[]
}

/**
 * Splits a function into basic blocks, whose targets are set but whose successors and predecessors are not yet.
 * `blockOf` maps each instruction index to its block's id.
 */
export function splitIntoBlocks(fn: SassFunction): { blocks: BasicBlock[]; blockOf: Int32Array } {
  const { instructions } = fn
  const starts = new Uint8Array(instructions.length + 1)
  const exits = findExits(fn, starts)
  for (const { offset } of fn.localFunctions) starts[Math.max(indexAtOffset(fn, offset), 0)] = 1
  const blockOf = new Int32Array(instructions.length)
  // Before sm_70, instructions are shorter and listings skip the scheduling words, so a gap between two offsets does
  // not mean that code is missing.
  const isOld = fn.arch !== null && fn.arch < OLDEST_ARCHITECTURE
  const blocks = cutAt(starts, instructions, isOld, blockOf)
  addExits(blocks, blockOf, exits)
  return { blocks, blockOf }
}

/**
 * Lists the instructions that transfer control. It also marks their targets, and the instruction after each, in
 * `starts` as the starts of blocks.
 */
function findExits(fn: SassFunction, starts: Uint8Array): Exit[] {
  const candidates = effectTableOf(fn).where((pattern) => controlOf(pattern) !== null)
  const exits: Exit[] = []
  for (let nth = 0; nth < candidates.length; nth++) {
    const index = candidates[nth]!
    const instruction = fn.instructions[index]!
    const transfer = transferOf(instruction, fn.instructions.at(index + 1))
    if (!transfer) continue
    const targets: number[] = []
    const offsets = instruction.targets
    for (let at = 0; offsets !== null && at < offsets.length; at++) {
      const target = indexAtOffset(fn, offsets[at]!)
      if (target < 0) continue
      starts[target] = 1
      targets.push(target)
    }
    starts[index + 1] = 1
    exits.push({ index, transfer, targets })
  }
  return exits
}

function cutAt(
  starts: Uint8Array,
  instructions: readonly Instruction[],
  isOld: boolean,
  blockOf: Int32Array,
): BasicBlock[] {
  const blocks: BasicBlock[] = []
  for (let first = 0, index = 0; index < instructions.length; index++) {
    const id = (blockOf[index] = blocks.length)
    const runsOn =
      index + 1 < instructions.length &&
      (isOld || instructions[index + 1]!.offset - instructions[index]!.offset <= INSTRUCTION_SIZE)
    if (runsOn && starts[index + 1] === 0) continue
    blocks.push(new BasicBlock(id, first, index, runsOn ? id + 1 : null))
    first = index + 1
  }
  return blocks
}

function addExits(blocks: readonly BasicBlock[], blockOf: Int32Array, exits: readonly Exit[]): void {
  // A jump table can list one block many times, but the block should become a target only once.
  const lastNamedBy = new Int32Array(blocks.length).fill(-1)
  for (let nth = 0; nth < exits.length; nth++) {
    const { index, transfer, targets } = exits[nth]!
    const block = blocks[blockOf[index]!]!
    block.transfer = transfer
    for (let at = 0; at < targets.length; at++) {
      const target = blockOf[targets[at]!]!
      if (lastNamedBy[target] !== nth) block.targets.push(target)
      lastNamedBy[target] = nth
    }
  }
}
