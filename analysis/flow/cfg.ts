import { indexAtOffset } from '../../parsers/sass/instruction'
import { INSTRUCTION_SIZE, type SassFunction } from '../../parsers/sass/model'
import { OLDEST_ARCHITECTURE } from '../isa/abi'
import { type Transfer, transferOf } from '../isa/control'
import { effectTableOf } from '../isa/effect-table'
import { isPadding } from '../isa/idioms'
import { controlOf } from '../isa/opcodes'
import { RegisterSet } from '../isa/registers'
import { reversePostorder } from './solver'

export interface BasicBlock {
  /** Its position in `blocks`. */
  readonly id: number
  /** Instruction indices, both inclusive. */
  readonly first: number
  readonly last: number
  /** What its last instruction does, if that is more than going on. */
  readonly transfer: Transfer | null
  /** The blocks that its branch or call names. */
  readonly targets: readonly number[]
  /** The block that follows in the code, if no instruction is missing between. */
  readonly next: number | null
  /** A local call leads to the callee, and a return to the block after each call. */
  readonly successors: number[]
  readonly predecessors: number[]
}

/** A place where the graph lacks edges. */
export interface FlowGap {
  reason: 'unknown-targets' | 'target-outside' | 'missing-code'
  /** The instruction that control leaves by. */
  index: number
}

export interface ControlFlowGraph {
  /** In the order of the code. Block 0 is the entry. */
  readonly blocks: readonly BasicBlock[]
  /** By instruction index, the id of its block. */
  readonly blockOf: Int32Array
  /** The blocks that the entry leads to, in reverse postorder. */
  readonly order: readonly number[]
  /** By block id. Padding and uncalled local functions are not. */
  readonly reachable: readonly boolean[]
  /** The local functions that are called, by the id of their first block. */
  readonly routines: ReadonlyMap<number, Routine>
  /** False for a fragment, and where there are gaps. Answers then cover only the paths that are known. */
  readonly complete: boolean
  readonly gaps: readonly FlowGap[]
}

export function buildCfg(fn: SassFunction): ControlFlowGraph {
  const { blocks, blockOf } = splitIntoBlocks(fn)
  const routines = findRoutines(fn, blocks)
  const link = (from: number, to: number): void => {
    blocks[from]!.successors.push(to)
    blocks[to]!.predecessors.push(from)
  }
  for (const { id, transfer, targets, next } of blocks) {
    for (const target of targets) link(id, target)
    if (next !== null && (transfer?.conditional ?? true) && !targets.includes(next)) link(id, next)
  }

  // The block after a call is reached by way of that call, and not because the callee has another caller.
  const order = reversePostorder(blocks.length, blocks.length > 0 ? [0] : [], (id) => {
    const { transfer, targets, next, successors } = blocks[id]!
    const comesBack = transfer?.kind === 'call' && targets.some((entry) => routines.get(entry)!.returns.length > 0)
    return comesBack && next !== null ? [next, ...successors] : successors
  })
  const reachable = blocks.map(() => false)
  for (const id of order) reachable[id] = true
  for (const { calls, returns } of routines.values())
    for (const call of calls) {
      const { next } = blocks[call]!
      if (next !== null && (reachable[call] || !reachable[next])) for (const block of returns) link(block, next)
    }

  const gaps = blocks.flatMap((block) => (reachable[block.id] || !fn.complete ? gapsOf(fn, block) : []))
  return { blocks, blockOf, order, reachable, routines, complete: fn.complete && gaps.length === 0, gaps }
}

function splitIntoBlocks(fn: SassFunction): { blocks: BasicBlock[]; blockOf: Int32Array } {
  const { instructions } = fn
  const { length } = instructions
  const starts = new Uint8Array(length + 1)
  const exits = new Map<number, { transfer: Transfer; targets: number[] }>()
  for (const index of effectTableOf(fn).where((pattern) => controlOf(pattern) !== null)) {
    const transfer = transferOf(instructions[index]!, instructions[index + 1])
    if (!transfer) continue
    const targets: number[] = []
    for (const offset of instructions[index]!.targets ?? []) {
      const target = indexAtOffset(fn, offset)
      if (target < 0) continue
      starts[target] = 1
      targets.push(target)
    }
    starts[index + 1] = 1
    exits.set(index, { transfer, targets })
  }
  for (const { offset } of fn.localFunctions) starts[Math.max(indexAtOffset(fn, offset), 0)] = 1

  // Older instructions are shorter, and their listings skip the scheduling words.
  const longestStep = fn.arch !== null && fn.arch < OLDEST_ARCHITECTURE ? Infinity : INSTRUCTION_SIZE
  const runsOn = (index: number): boolean =>
    index + 1 < length && instructions[index + 1]!.offset - instructions[index]!.offset <= longestStep
  const blockOf = new Int32Array(length)
  const lasts: number[] = []
  for (let index = 0; index < length; index++) {
    blockOf[index] = lasts.length
    if (starts[index + 1] || !runsOn(index)) lasts.push(index)
  }

  const blocks: BasicBlock[] = []
  for (let id = 0; id < lasts.length; id++) {
    const first = id === 0 ? 0 : lasts[id - 1]! + 1
    const last = lasts[id]!
    const exit = exits.get(last)
    const named = exit?.targets.map((target) => blockOf[target]!) ?? []
    const targets = named.length > 1 ? [...new Set(named)] : named
    const next = runsOn(last) ? id + 1 : null
    blocks.push({ id, first, last, transfer: exit?.transfer ?? null, targets, next, successors: [], predecessors: [] })
  }
  return { blocks, blockOf }
}

function gapsOf(fn: SassFunction, { last: index, transfer, next }: BasicBlock): FlowGap[] {
  const gaps: FlowGap[] = []
  const instruction = fn.instructions[index]!
  const { targets } = instruction
  if (transfer?.kind === 'branch' && targets === null) gaps.push({ reason: 'unknown-targets', index })
  else if (transfer && targets?.some((target) => indexAtOffset(fn, target) < 0))
    gaps.push({ reason: 'target-outside', index })
  if (next === null && (transfer?.conditional ?? !isPadding(instruction))) gaps.push({ reason: 'missing-code', index })
  return gaps
}

/** A local function: code in the same section that follows no fixed convention. Its numbers are block ids. */
export interface Routine {
  readonly entry: number
  readonly body: Set<number>
  readonly calls: number[]
  readonly returns: number[]
  /** What it may read and write, itself or through the routines that it calls. */
  readonly reads: RegisterSet
  readonly writes: RegisterSet
}

/** Where control goes next without leaving the routine: a call counts as going on. */
export function stepsWithinRoutine({ transfer, targets, next }: BasicBlock): readonly number[] {
  const onward = next === null ? [] : [next]
  if (!transfer || transfer.kind === 'call') return onward
  return transfer.conditional ? [...targets, ...onward] : targets
}

function findRoutines(fn: SassFunction, blocks: readonly BasicBlock[]): Map<number, Routine> {
  const routines = new Map<number, Routine>()
  for (const { id, transfer, targets } of blocks)
    for (const entry of transfer?.kind === 'call' ? targets : []) {
      if (!routines.has(entry))
        routines.set(entry, {
          entry,
          body: new Set([entry]),
          calls: [],
          returns: [],
          reads: new RegisterSet(),
          writes: new RegisterSet(),
        })
      routines.get(entry)!.calls.push(id)
    }

  const { registers, firstRead, firstWrite, mayWrite } = effectTableOf(fn)
  const nested: [caller: Routine, callee: Routine][] = []
  for (const routine of routines.values()) {
    const { body } = routine
    for (const id of body) {
      const block = blocks[id]!
      for (let index = block.first; index <= block.last; index++) {
        routine.reads.addSome(registers, firstRead[index]!, firstWrite[index]!)
        routine.writes.addSome(registers, firstWrite[index]!, firstRead[index + 1]!)
        routine.writes.addEach(mayWrite[index]!)
      }
      if (block.transfer?.kind === 'return') routine.returns.push(id)
      if (block.transfer?.kind === 'call')
        for (const entry of block.targets) nested.push([routine, routines.get(entry)!])
      // A call that never returns may be the last instruction before another routine.
      for (const step of stepsWithinRoutine(block))
        if (block.targets.includes(step) || !routines.has(step)) body.add(step)
    }
  }
  for (let grew = true; grew;) {
    grew = false
    for (const [caller, callee] of nested) {
      grew = caller.reads.addAll(callee.reads) || grew
      grew = caller.writes.addAll(callee.writes) || grew
    }
  }
  return routines
}
