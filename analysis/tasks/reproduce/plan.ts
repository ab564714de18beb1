import type { ByteSource } from '../../../parsers/bytes/byte-source'
import type { Cubin } from '../../../parsers/cubin/cubin'
import { InputError } from '../../../parsers/errors'
import { present } from '../../../parsers/lazy'
import { argumentsOf } from '../../machine/dump/arguments'
import { programOf } from '../../machine/dump/arguments/program'
import type { Report } from '../../model/report'
import type { Doubt, LaunchPlan, PlacedValue } from '../../model/reproducer'
import type { CodeFunction } from '../../workspace/code/catalog'
import { clusterSizeOf, contextOf, findWarp, gridOf, type OpenedDump } from '../../workspace/opened-dump'
import type { Workspace } from '../../workspace/workspace'
import { roomFor } from './launch-room'
import { dataIn, layOutMemory, SCRATCH } from './memory-layout'
import { bytesOf, placed, variablesOf } from './placed-values'
import { spansOf } from './regions'
import { NO_SEEDS, type Seed, seedsFor } from './seeds'
import { withoutCause } from './without-cause'

const TABLE_BYTES = 4096n

export interface Reproducer {
  plan: LaunchPlan
  dump: OpenedDump
  cubin: Cubin
  /** The module as it was built, if the dump has that. */
  image: ByteSource | null
  /** The kernel, and the functions that the warp was in. */
  functions: CodeFunction[]
  /** The values that the dump has for the module's variables, if memory is included. The kernel may use few of them. */
  variables: PlacedValue[]
  doubts: Doubt[]
}

/** A hang depends on the value that its threads keep polling, so the reproducer must put that value into memory. */
function polledSeeds({ faults, waits }: Report): Seed[] {
  const polls = [...faults.slice(0, 1), ...waits].flatMap(({ poll }) =>
    poll && poll.argument !== null && poll.seen !== null ? poll : [],
  )
  return polls.slice(0, 1).map(({ address, seen }) => ({ address: BigInt(address), size: 4, value: BigInt(seen!) }))
}

/** How to launch the kernel of a report's first fault, or of its hang, again. */
export async function planReproducer(
  workspace: Workspace,
  report: Report,
  includesMemory: boolean,
): Promise<Reproducer> {
  const fault = report.faults.find(({ source }) => source === 'dump')
  const warpId = fault
    ? fault.warpId
    : (report.waits.find(({ poll, mbarrier, barrier }) => poll ?? mbarrier ?? barrier) ?? report.waits[0])?.sample
        ?.warpId
  const refusal = (why: string): InputError =>
    new InputError('mismatch', `${report.inputs[0]?.name}: no reproducer can be made, since ${why}`)
  if (!workspace.inputs.some(({ dump }) => dump)) throw refusal('that takes a whole CUDA core dump')
  if (!warpId) throw refusal('the dump holds no thread of the kernel, and so not its launch')
  const { dump, warp } = findWarp(workspace, warpId)
  const grid = gridOf(warp)
  const kernel = dump.kernelOf(grid)
  if (!grid || !kernel?.name || !('cubin' in kernel.origin))
    throw refusal("the dump lacks the kernel's code or its launch")
  const all = argumentsOf(workspace, kernel, grid)
  if (all.some(({ value }) => value === null))
    throw refusal("it lacks the kernel's arguments; a case has structs only if it includes memory")

  const { cubin } = kernel.origin
  const memory = dump.dump.globalMemory()
  const found = fault ? await seedsFor(dump, programOf(workspace, kernel, all), fault, warp) : NO_SEEDS
  const seeds = { ...found, values: [...found.values, ...polledSeeds(report)] }
  const { mapped, pointers, isSound } = layOutMemory(memory, { arguments: all, cubin, warp }, fault, seeds)

  const data = includesMemory ? dataIn(memory, mapped) : []
  const hasData = (address: bigint): boolean => includesMemory && memory.rangeAt(address) !== null
  const tables = seeds.tables
    .filter((start) => isSound(start) && !hasData(start))
    .map((start) => {
      const end = pointers.reduce((least, each) => (each > start && each < least ? each : least), start + TABLE_BYTES)
      return { ...placed(cubin, { address: start, size: 8, value: SCRATCH }), times: Number((end - start) / 8n) }
    })
  const values = [...seeds.values, ...(seeds.bad ? [seeds.bad] : [])].filter(({ address }) => !hasData(address))

  const first = Number(all[0]?.offset ?? 0)
  const offsets = all.map(({ offset }) => Number(offset) - first)
  const least = dump.gridBeyondRecord(warp)
  const cluster = clusterSizeOf(warp)
  const { room, doubts: ofRoom } = roomFor(warp, kernel, kernel.origin, fault)
  const plan: LaunchPlan = {
    arch: cubin.arch,
    kernel: kernel.name,
    grid: least ?? grid.gridSize,
    block: grid.blockSize,
    cluster: cluster?.some((size) => size > 1) ? cluster : null,
    countsClusters: cubin.attributes(kernel.origin.entry)?.blocksAreClusters ?? false,
    cooperative: least !== null,
    ...room,
    parameters: all.reduce(
      (text, { value, size }, nth) => text.padEnd(2 * offsets[nth]!, '0') + bytesOf(BigInt(value!), size!),
      '',
    ),
    offsets,
    regions: spansOf(mapped),
    data,
    values: [...tables, ...values.map((seed) => placed(cubin, seed))],
    withoutCause: null,
  }
  const image = contextOf(warp)?.modules.find(({ handle }) => handle === grid.moduleHandle)?.image ?? null
  const doubts = present([
    !fault && 'hang',
    fault && !fault.cause && !fault.poll && !(includesMemory && memory.isCaptured) && 'noCause',
    least && 'leastGrid',
    includesMemory && pointers.some((pointer) => !memory.rangeAt(pointer)) && 'lacksMemory',
  ] as const)
  return {
    plan: { ...plan, withoutCause: fault ? withoutCause(plan, cubin, fault, seeds, mapped) : null },
    dump,
    cubin,
    image,
    functions: dump.functionsRunBy(warp).filter(({ module }) => module === kernel.module),
    variables: includesMemory ? variablesOf(cubin, memory) : [],
    doubts: [...seeds.doubts, ...ofRoom, ...doubts],
  }
}
