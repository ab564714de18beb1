import { hex } from '../../parsers/bytes/hex'
import { isArgument, type Origin, Origins } from '../explain/cuda/cause/origins'
import { isFloatSource, readingOf } from '../explain/cuda/cause/readings'
import { collectTests } from '../explain/cuda/cause/tests-passed'
import { instructionOf } from '../isa/address-terms'
import { effectsOf } from '../isa/effects'
import { isPredicate } from '../isa/registers'
import { pointOf } from '../machine/dump/recovery'
import { threadNumber } from '../machine/dump/snapshot'
import type { Step } from '../machine/executor/step'
import type { Dependence } from '../machine/trace/dependence'
import { inLane, type Quantity } from '../machine/trace/trace'
import { placeText } from '../model/causes'
import { type Confidence, weakest } from '../model/claims'
import type { Workspace } from '../workspace/workspace'
import type { MemoryRequest } from './memory'
import { type RunRequest, type RunSetting, prepareRuns, runsOf, type ThreadRef } from './recovered-runs'
import type { Execution } from './run-steps'

const MOST_TESTS = 64

/** A value that a cause names, and where to see it. */
export interface CauseTerm {
  name: string
  value: string | null
  /** True if the code reads the value as a float. `value` is then that float, and not its bits. */
  isFloat: boolean
  confidence: Confidence | null
  argument: number | null
  /** The thread that read the value, and may have passed it on. Null if it has exited, or belongs to another block. */
  thread: ThreadRef | null
  /** The execution in which that thread read the value. */
  madeAt: (Execution & { isLoad: boolean }) | null
  /** The place of the value in memory, with its size in bytes. */
  cell: (Pick<MemoryRequest, 'space' | 'bank' | 'address'> & { size: number }) | null
}

/** A value that the fault depends on, such as its address, in one replay of the lane. */
interface Lead {
  origins: Origins
  quantity: Quantity
  confidence: Confidence
  /**
   * True if the quantity is the condition of an assert or a trap, and not an address. The thread is known to have
   * failed it, which confirms a value in dumped memory that makes it fail.
   */
  isTest?: boolean
}

function* leadsOfAccess(setting: RunSetting, request: RunRequest): Generator<Lead> {
  for (const { origins, addresses, recovery, focus } of runsOf(setting, request)) {
    // A call has no memory address, so its target, a pointer in its registers, is traced instead.
    const operands = effectsOf(pointOf(focus).sass, pointOf(focus).index).reads.filter((id) => !isPredicate(id))
    const target = inLane(request.lane, ...operands.slice(0, 2).map((id) => recovery.log.before(focus.position, id)))
    for (const quantity of addresses.length > 0 ? addresses : [target])
      yield { origins, quantity, confidence: recovery.confidence }
  }
}

function* leadsOfTests({ program, own, reruns }: RunSetting): Generator<Lead> {
  const [focus, setting] = [reruns.focus, reruns.setting()]
  for (const { run, lane, failed, tests } of setting ? collectTests(setting, focus, threadNumber(own.lane)) : []) {
    const origins = new Origins(program, run.recovery, lane)
    for (const { outcome } of [failed ?? [], tests.slice(0, MOST_TESTS)].flat())
      yield { origins, quantity: [outcome], confidence: run.recovery.confidence, isTest: true }
  }
}

function cellOf(origin: Origin): CauseTerm['cell'] {
  const { leaf, bits } = origin.source
  const size = bits / 8
  if (leaf.kind === 'constant')
    return { space: isArgument(origin) ? 'parameter' : 'constant', bank: leaf.bank, address: hex(leaf.offset), size }
  return leaf.kind === 'memory' && leaf.load.address !== null
    ? { space: leaf.load.value.access.space, address: hex(leaf.load.address), size }
    : null
}

function threadOf({ dump, own }: RunSetting, { warp }: Step, lane: number): ThreadRef | null {
  const { block } = own.lane.warp
  const lanes = block.index.join() === warp.block.index.join() ? block.warps().flatMap((each) => each.lanes()) : []
  const found = lanes.find((each) => threadNumber(each) === 32 * warp.number + lane)
  return found ? { warpId: dump.warpId(found.warp), lane: found.id } : null
}

function termOf(setting: RunSetting, lead: Lead, dependence: Dependence, origin: Origin): CauseTerm {
  const { source, place } = origin
  const { step, lane } = source.terms[0]!
  const fn = step && setting.functions.find(({ name }) => name === pointOf(step).sass.name)
  const bits = dependence.valueOf(source)
  const isPointer = source === lead.origins.baseOf(dependence)
  const isBorneOut = source.terms.every(({ isSure }) => isSure) && !dependence.restsOnGuess
  return {
    name: placeText(place!),
    value: bits === null ? null : isPointer ? hex(bits) : readingOf(dependence, origin, bits).text,
    isFloat: isFloatSource(dependence, origin),
    confidence:
      bits === null
        ? null
        : source.leaf.kind !== 'memory'
          ? 'derived'
          : weakest(lead.confidence, isBorneOut || lead.isTest ? 'derived' : 'suspected'),
    argument: place!.argument,
    thread: step && threadOf(setting, step, source.leaf.kind === 'memory' ? source.leaf.load.lane : lane),
    madeAt: fn
      ? {
          functionId: fn.id,
          offset: hex(instructionOf(pointOf(step)).offset),
          position: step.position,
          isLoad: source.leaf.kind === 'memory',
        }
      : null,
    cell: cellOf(origin),
  }
}

/** Finds the values that a cause names, by replaying the lane. A name that no replay recovers is left out. */
export async function causeTerms(
  workspace: Workspace,
  request: RunRequest,
  names: string[],
  isFailedTest: boolean,
): Promise<CauseTerm[]> {
  const setting = await prepareRuns(workspace, request)
  const found = new Map<string, CauseTerm>()
  for (const lead of !setting ? [] : isFailedTest ? leadsOfTests(setting) : leadsOfAccess(setting, request)) {
    const dependence = lead.origins.recovery.dependence(lead.quantity)
    for (const origin of dependence.sources.map((source) => lead.origins.of(source))) {
      const name = origin.place && placeText(origin.place)
      if (name && names.includes(name) && !found.has(name)) found.set(name, termOf(setting!, lead, dependence, origin))
    }
    if (found.size === names.length) break
  }
  return [...found.values()]
}
