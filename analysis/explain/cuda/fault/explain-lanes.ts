import { stringAt } from '../../../../parsers/bytes/cursor'
import { readStaticString } from '../../../../parsers/cubin/static-data'
import type { Warp } from '../../../../parsers/cuda-core/threads'
import { ASSERT_ARGUMENTS } from '../../../isa/abi'
import type { RegisterId } from '../../../isa/registers'
import type { Replay } from '../../../machine/dump/replay'
import { programOf } from '../../../machine/dump/arguments/program'
import { Reruns } from '../../../machine/dump/reruns'
import { threadNumber } from '../../../machine/dump/snapshot'
import { joinWords } from '../../../machine/dump/lane-values'
import { replayWarp } from '../../../machine/dump/last-pass'
import { type Confidence, weakest } from '../../../model/claims'
import { type ExplainedFault, fact, gap, type Told } from '../../../model/facts'
import type { CodeFunction, CodeLocation } from '../../../workspace/code/catalog'
import { gridOf, type OpenedDump } from '../../../workspace/opened-dump'
import { explainCallTarget } from '../cause/call-target'
import { explainFailedTest } from '../cause/failed-test'
import { explainTensorCopy } from '../cause/tensor-copy'
import { explainWatchdog } from '../hang/watchdog'
import { operandValues } from '../operands'
import { explainAccess } from './explain-access'

/** An assert or a trap stops the lanes that raise it, and only those are running then. */
function explainSelfStop({ kind, warpId }: ExplainedFault, warp: Warp): Partial<ExplainedFault> {
  const [first, ...others] = warp.lanes().filter(({ isActive }) => isActive)
  if (!first) return {}
  const stop = { thread: first.thread, block: warp.block.index, isAssert: kind === 'assert', others: others.length }
  return {
    thread: first.thread,
    lane: first.id,
    lanes: warp.lanes().map(({ id, thread, isActive }) => ({
      lane: id,
      thread,
      address: null,
      addressHigh: null,
      status: isActive ? 'culprit' : 'idle',
    })),
    facts: [fact('stoppedItself', 'recorded', stop, { kind: 'lane', warpId: warpId!, lane: first.id })],
  }
}

/** Explains a fault from the lanes' registers: the culprit, its address, and the values that the instruction read. */
export async function explainLanes(
  dump: OpenedDump,
  fault: ExplainedFault,
  warp: Warp,
  faulting: CodeLocation | null,
): Promise<(Partial<ExplainedFault> | null)[]> {
  const selfStop = fault.kind === 'assert' || fault.kind === 'trap' ? explainSelfStop(fault, warp) : null
  // The lanes that raised an assert or a trap are known, so only one of them is replayed, for the assert's text.
  const replayed = faulting && (await replayWarp(dump, warp, faulting, selfStop?.lane))
  if (!replayed) return [selfStop]
  const program = programOf(dump.workspace, dump.kernelOf(gridOf(warp)), fault.arguments)
  const run = await Reruns.of(dump, replayed.focus, replayed.lanes)
  const running = replayed.lanes.find(({ lane }) => lane.isActive)
  if (selfStop) {
    const isAssert = fault.kind === 'assert'
    const watchdog =
      !isAssert && running ? explainWatchdog(dump, fault, faulting.fn, replayed.focus, running.lane) : null
    if (watchdog) return [selfStop, watchdog]
    const text = isAssert && running?.replay ? explainAssert(dump, faulting.fn, running.replay) : null
    const setting = run.setting()
    const about = { isAssert, wouldHelp: !dump.dump.globalMemory().isCaptured }
    return [
      selfStop,
      text,
      running && setting
        ? explainFailedTest(setting, program, replayed.focus, threadNumber(running.lane), about)
        : null,
    ]
  }
  if (fault.kind === 'invalid-pc' && running) return [explainCallTarget(program, run, running)]
  const access = explainAccess(dump, fault, program, run, replayed.lanes)
  const shown = replayed.lanes.find(({ lane, executed }) =>
    access?.thread ? lane.id === access.lane : lane.isActive && executed?.value !== 0,
  )
  const issuer = shown ?? running
  const copy = issuer ? explainTensorCopy(dump, fault, run, issuer) : null
  if (!shown?.replay) return [access, copy]
  const operands = operandValues(shown.replay, shown.mayHaveRepeated)
  return [access, { lane: shown.lane.id, operands }, copy]
}

const LONGEST_TEXT = 2048

/**
 * Reads the arguments of an assert's call. Its strings come from the dump's memory, or else from the module's own data.
 */
function explainAssert(dump: OpenedDump, { origin }: CodeFunction, replay: Replay): Told {
  const values = replay.before(replay.history.focus)
  const used: Confidence[] = []
  function argument(...registers: RegisterId[]): bigint | null {
    const known = joinWords(registers.map((id) => values.register(id)))
    if (known) used.push(known.confidence)
    return known?.value ?? null
  }
  function stringArgument(first: RegisterId): string | null {
    const address = argument(first, first + 1)
    if (!address) return null
    const captured = stringAt(dump.dump.globalMemory().read(address, LONGEST_TEXT), 0)
    return captured || ('cubin' in origin ? readStaticString(origin.cubin, address) : null)
  }
  const [condition, file] = [stringArgument(ASSERT_ARGUMENTS.condition), stringArgument(ASSERT_ARGUMENTS.file)]
  const line = Number(argument(ASSERT_ARGUMENTS.line)) || null
  return {
    facts:
      (condition ?? line) === null ? [] : [fact('assertion', weakest('derived', ...used), { condition, file, line })],
    gaps: condition === null ? [gap('assertText', null)] : [],
  }
}
