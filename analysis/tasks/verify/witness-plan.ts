import { hex, hexBytes } from '../../../parsers/bytes/hex'
import type { Cubin } from '../../../parsers/cubin/cubin'
import { ascending } from '../../../parsers/sorted'
import type { Step } from '../../machine/executor/step'
import type { Warp } from '../../machine/executor/warp'
import { volumeOf } from '../../machine/launch'
import type { FunctionId } from '../../model/claims'
import type { LaunchPlan, MemoryPlace, PlacedValue } from '../../model/reproducer'
import { placeOf, VARIABLES_BUFFER } from '../../verify/inputs/buffers'
import type { Scenario } from '../../verify/inputs/scenario'
import { type KernelPair, pairOf } from '../../verify/kernel-pair'
import { type KernelSource, sourceOf } from '../../verify/pairing'
import { eachPlace, transfersOf } from '../../verify/running/accesses'
import { play } from '../../verify/running/conduct'
import { retry, search } from '../../verify/search'
import type { Counterexample } from '../../verify/trials'
import type { CodeFunction } from '../../workspace/code/catalog'
import type { Workspace } from '../../workspace/workspace'
import { MAPPING_GRAIN } from '../../explain/cuda/fault/outliers'
import { restsOnDivergence, resultOf } from './witness-result'

/** How to show on a GPU that a kernel does not do what its PTX says. */
export interface WitnessPlan {
  plan: LaunchPlan
  scenario: Scenario
  /** True if the SASS goes wrong only while the lanes of a warp run apart. */
  isTimed: boolean
  fn: CodeFunction
  cubin: Cubin
  source: KernelSource
}

/** A pointer is moved whole if its buffer has to be, so memory is written in pieces that hold whole pointers. */
const PIECE = 8

/** The start of each piece of global memory that either side uses, in order. */
function piecesUsed(pair: KernelPair, { world, playing, difference }: Counterexample): number[] {
  const pieces = new Set<number>()
  function watch(step: Step, { block }: Warp): void {
    for (const transfer of transfersOf(step))
      eachPlace(step, block, transfer, (_, memory, address) => {
        if (memory !== block.device.global || !world.isMapped(address)) return
        for (let at = address - (address % PIECE); at < address + transfer.size; at += PIECE) pieces.add(at)
      })
  }
  play(pair.ptxLaunch(world.shape), world, { mostSteps: playing.mostSteps, schedule: playing.schedule, watch })
  if (difference.kind !== 'stray') play(pair.sassLaunch(world.shape), world, { ...playing, watch })
  return [...pieces].sort(ascending)
}

/** Joins the starts of pieces of one size into spans. */
function spansOf(starts: readonly number[], size: number): { start: number; length: number }[] {
  const spans: { start: number; length: number }[] = []
  for (const start of starts) {
    const last = spans.at(-1)
    if (last && start <= last.start + last.length) last.length = start + size - last.start
    else spans.push({ start, length: size })
  }
  return spans
}

function launchPlanOf(pair: KernelPair, cubin: Cubin, counterexample: Counterexample): LaunchPlan {
  const { scenario, world } = counterexample
  const variableAt = (address: number): KernelPair['globals'][number] | undefined =>
    pair.globals.find(({ start, size }) => address >= start && address < start + BigInt(size))
  const placeAt = (address: number): MemoryPlace => {
    const variable = variableAt(address)
    return variable ? { variable: variable.name, offset: address - Number(variable.start) } : { address: hex(address) }
  }
  const pieces = piecesUsed(pair, counterexample)
  const inBuffers = pieces.filter((at) => placeOf(at).buffer !== VARIABLES_BUFFER)
  const values = spansOf(pieces, PIECE).flatMap(({ start, length }): PlacedValue[] => {
    const variable = variableAt(start)
    // The driver itself fills in the parameters, and the variables that have a first value.
    if (placeOf(start).buffer === VARIABLES_BUFFER && (!variable || variable.bytes)) return []
    const size = Math.min(length, variable ? Number(variable.start) + variable.size - start : length)
    return [{ ...placeAt(start), bytes: hexBytes(world.space.contents(BigInt(start), size)[0]!.bytes) }]
  })
  const grain = Number(MAPPING_GRAIN)
  const mapped = spansOf(
    inBuffers.map((at) => at - (at % grain)),
    grain,
  )
  return {
    arch: cubin.arch,
    kernel: pair.source.name,
    grid: scenario.grid,
    block: scenario.block,
    cluster: volumeOf(scenario.cluster) > 1 ? scenario.cluster : null,
    countsClusters: false,
    cooperative: false,
    sharedBytes: 0,
    blocksPerSm: pair.hasDynamicShared ? 1 : null,
    stackBytes: null,
    heapBytes: null,
    parameters: hexBytes(scenario.parameters),
    offsets: pair.parameters.map(({ offset }) => offset),
    regions: mapped.map(({ start, length }) => [hex(start), length]),
    data: [],
    values,
    withoutCause: null,
    result: resultOf(pair, counterexample, placeAt),
  }
}

/** Null if the kernel is not found to differ, or is only listed. With a `scenario`, no other is tried. */
export async function planWitness(
  workspace: Workspace,
  id: FunctionId,
  scenario?: Scenario,
): Promise<WitnessPlan | null> {
  const fn = workspace.catalog.function(id)
  const source = sourceOf(workspace, fn)
  if ('reason' in source || !('cubin' in fn.origin)) return null
  const pair = pairOf(source, fn, (await workspace.loader.load(fn)).sass)
  const counterexample = typeof pair !== 'string' && (scenario ? retry(pair, scenario) : search(pair).counterexample)
  if (!counterexample) return null
  const { cubin } = fn.origin
  return {
    plan: launchPlanOf(pair, cubin, counterexample),
    scenario: counterexample.scenario,
    isTimed: restsOnDivergence(pair, counterexample),
    fn,
    cubin,
    source,
  }
}
