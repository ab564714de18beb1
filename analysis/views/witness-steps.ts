import { type Hex, hex, hexOrNull } from '../../parsers/bytes/hex'
import { present } from '../../parsers/lazy'
import { isPredicate, REGISTER_COUNT, type RegisterId, registerLabel } from '../isa/registers'
import type { Step } from '../machine/executor/step'
import { hasLane, lanesIn, type Vector } from '../machine/executor/vector'
import { inLane, isSure, valueOf } from '../machine/trace/trace'
import type { PtxProgram } from '../ptx/program'
import type { Witnessed } from '../verify/finding'
import { lanesOf, transfersOf } from '../verify/running/accesses'

export type Side = 'ptx' | 'sass'

/** The executor's steps for one execution of an instruction. A PTX instruction can take several. */
export type Execution = [Step, ...Step[]]

/** A register, or a cell of memory. */
export interface WitnessValue {
  name: string
  /** Null if it is unknown. */
  value: Hex | null
  /** False if the value depends on an approximation, or on behaviour that PTX leaves unspecified. */
  isSure: boolean
}

export interface StepValues {
  isGuardedOff: boolean
  reads: WitnessValue[]
  results: WitnessValue[]
}

export function executionsOf(side: Side, { pair, account }: Witnessed): Execution[] {
  const executions: Execution[] = []
  // The executor continues after an access that faults, but a GPU does not, so the later steps are left out.
  const stray = side === 'sass' && account.difference.kind === 'stray' ? account.inSass!.step : null
  const end = stray?.warp === account.deed.step.warp ? stray.position : Infinity
  for (const step of account.runs[side].stepsOf(account.deed).filter(({ plan, position }) => plan && position <= end)) {
    const before = executions.at(-1)?.at(-1)?.index
    const goesOn =
      side === 'ptx' && before === step.index - 1 && pair.instructionAt(before) === pair.instructionAt(step.index)
    if (goesOn) executions.at(-1)!.push(step)
    else executions.push([step])
  }
  return executions
}

/** The first word of an execution's result in each lane, as text to compare. Null if there is none, or a lane's is unknown. */
export function warpResults(execution: Execution): string | null {
  const step = execution.findLast(({ plan, executing }) => plan!.outputs.length > 0 && executing !== 0)
  const vector = step?.vectors[step.plan!.outputs[0]!.position]
  if (!step || !vector || vector.unknown & step.executing) return null
  return lanesIn(step.executing)
    .map((lane) => vector.valueIn(lane))
    .join()
}

function valueIn(lane: number, name: string, words: Vector[]): WitnessValue {
  const quantity = inLane(lane, ...words)
  return { name, value: hexOrNull(valueOf(quantity)), isSure: isSure(quantity) }
}

type Words = Map<RegisterId, Vector>

/**
 * Groups the executor's 32-bit registers under their PTX or SASS names. A 64-bit PTX register takes two of them, and so
 * does a 64-bit SASS result.
 */
function registersNamed(
  side: Side,
  { pair }: Witnessed,
  words: Words,
  areResults: boolean,
): [name: string, ids: readonly RegisterId[]][] {
  const ids = [...words.keys()]
  if (side === 'sass') {
    const own = ids.filter((id) => id < REGISTER_COUNT)
    const isPair = areResults && own[1] === own[0]! + 1 && own[2] !== own[1] + 1 && !isPredicate(own[0]!)
    const groups = isPair ? [own.slice(0, 2), ...own.slice(2).map((id) => [id])] : own.map((id) => [id])
    return groups.map((group) => [group.map((id) => registerLabel(id)).join(':'), group])
  }
  const { registers } = pair.ptxProgram as PtxProgram
  const variables = new Set(present(ids.map((id) => registers.variableOf(id))))
  return [...variables].map((variable) => [variable.name, registers.of(variable).filter((id) => words.has(id))])
}

/** Lists the memory words that a step loads or stores. */
function cellsOf(step: Step, { account, nameOf }: Witnessed, kind: 'load' | 'store'): WitnessValue[] {
  const { lane } = account.deed
  return transfersOf(step)
    .filter((transfer) => transfer.kind === kind && hasLane(lanesOf(step, transfer), lane))
    .map(({ access, byte, size, inputs, value }) => {
      const start = step.addressOf(access, lane)
      const address = start === null ? null : start + BigInt(byte)
      const isGlobal = address !== null && address >> 32n > 0n
      const name = isGlobal ? nameOf(address, size) : `${access.space}[${address === null ? '?' : hex(address)}]`
      return valueIn(lane, name, [kind === 'load' ? step.vectorOf(value) : step.vectors[inputs[3]!]!])
    })
}

/** What the witness's thread read and wrote in one execution. */
export function valuesOf(execution: Execution, side: Side, witness: Witnessed): StepValues {
  const { lane } = witness.account.deed
  const executed = execution.filter(({ executing, uncertain }) => hasLane(executing | uncertain, lane))
  const [read, written]: [Words, Words] = [new Map(), new Map()]
  for (const step of execution) {
    const { nodes, outputs, guard } = step.plan!
    const isExecuted = executed.includes(step)
    // A plan lists the guard predicate's values first. They are all that a thread reads if its guard is false.
    for (const [position, { register }] of (isExecuted ? nodes : nodes.slice(0, guard + 1)).entries())
      if (register >= 0 && !written.has(register) && step.vectors[position]) read.set(register, step.vectors[position])
    if (isExecuted) for (const { register, position } of outputs) written.set(register, step.vectors[position]!)
  }
  const listed = (words: Words, kind: 'load' | 'store'): WitnessValue[] => [
    ...registersNamed(side, witness, words, kind === 'store').map(([name, ids]) =>
      valueIn(lane, name, present(ids.map((id) => words.get(id)))),
    ),
    ...executed.flatMap((step) => cellsOf(step, witness, kind)),
  ]
  return { isGuardedOff: executed.length === 0, reads: listed(read, 'load'), results: listed(written, 'store') }
}
