import type { RegisterRef, RegisterFlow } from '../../analysis/views/register-flow'
import { registersIn } from '../editor/sass-text'
import { ask, recall, useActivity } from '../engine/ask'
import { indexAt, jumpTo, selectedPlace, useCode } from './code'
import { useFindings } from './findings'
import { attempt, remark } from './frame'

function show(find: () => Promise<RegisterFlow>): Promise<void> {
  const { listing } = useCode.getState()
  return attempt(async () => {
    const trace = await find()
    if (useCode.getState().listing === listing) useCode.setState({ trace, linked: [] })
  })
}

export async function traceRegister(register: RegisterRef): Promise<void> {
  const place = selectedPlace()
  useCode.setState({ register })
  if (place) await show(() => recall('traceRegister', place, register))
}

/**
 * Prefetches a register's trace before a click, if the engine is idle. A failure is shown only if the click follows.
 */
export function prepareTrace(index: number, register: RegisterRef): void {
  const place = selectedPlace()
  if (place && useActivity.getState().pending === 0)
    recall('traceRegister', { ...place, index }, register).catch(() => {})
}

/** Shows the backward slice of the register under the caret, or else of the whole instruction. */
export async function traceSlice(): Promise<void> {
  const place = selectedPlace()
  if (place) await show(() => ask('backwardSlice', place, useCode.getState().register))
}

function registersHere(): RegisterRef[] {
  const { listing, index } = useCode.getState()
  return registersIn(listing?.texts[index] ?? '').map(({ name, operand }) => ({ name, operand }))
}

/** Finds the register that a finding on the selected instruction is about. */
function registerOfFinding(): RegisterRef | undefined {
  const { listing, index } = useCode.getState()
  const blamed = useFindings
    .getState()
    .findings.filter(
      ({ functionId, offsets }) =>
        functionId === listing?.functionId && offsets.some((at) => indexAt(listing, at) === index),
    )
    .flatMap(({ registers }) => registers)
  return registersHere().findLast(({ name }) => blamed.includes(name))
}

/** Each call moves on to the selected instruction's next register. */
export async function traceNextRegister(): Promise<void> {
  const { register, trace, index } = useCode.getState()
  const registers = registersHere()
  if (registers.length === 0) return remark('This instruction names no register.')
  const at = registers.findIndex(({ name, operand }) => name === register?.name && operand === register.operand)
  const isTraced = trace?.index === index && trace.kind === 'register' && trace.registers.includes(register?.name ?? '')
  await traceRegister(registers[at < 0 ? 0 : (at + Number(isTraced)) % registers.length]!)
}

/** Steps through the trace: definitions upwards, and uses downwards. With no trace, it starts one. */
export async function stepThrough(part: 'definitions' | 'uses'): Promise<void> {
  const { register, trace: shown, index: from } = useCode.getState()
  const isStale = !shown || (register ? shown.index !== from || !shown.registers.includes(register.name) : false)
  const wanted = register ?? registerOfFinding() ?? registersHere().at(part === 'uses' ? 0 : -1)
  if (isStale && wanted) await traceRegister(wanted)

  const { trace, index } = useCode.getState()
  const places = part === 'uses' ? (trace?.uses ?? []) : [...(trace?.definitions ?? [])].reverse()
  const next = places.find((place) => (part === 'uses' ? place > index : place < index)) ?? places[0]
  if (next !== undefined) await jumpTo(next)
  else if (trace) remark(`Nothing ${part === 'uses' ? 'reads' : 'writes'} this value of ${trace.registers.join(':')}.`)
  else remark('This instruction names no register.')
}

export function clearTrace(): void {
  useCode.setState({ trace: null, linked: [] })
}
