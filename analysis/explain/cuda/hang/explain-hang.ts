import { hex, hexOrNull } from '../../../../parsers/bytes/hex'
import { present } from '../../../../parsers/lazy'
import { callStackOf } from '../../../machine/call-stack'
import { gap, type Outcome, restingOn } from '../../../model/facts'
import { newWait, type Wait } from '../../../model/waits'
import { framesAt } from '../../../workspace/code/frames'
import type { OpenedDump } from '../../../workspace/opened-dump'
import { type Party, whoWaits } from './parties'
import { type Standing, standingAt } from './standing'
import { groupThreads, type ThreadGroup } from './thread-groups'

const NO_THREADS: Outcome = { headline: { kind: 'noKernel', data: null }, facts: [], gaps: [gap('noThreads', null)] }

function waitOf(
  dump: OpenedDump,
  group: ThreadGroup,
  { location, state, on }: Pick<Party, 'location' | 'state' | 'on'>,
): Wait {
  const { workspace } = dump
  const { sample, grid } = group
  const kernel = dump.kernelOf(grid)?.name
  const own = location && { fn: location.fn, offset: on?.offset ?? location.offset }
  return {
    ...newWait(dump.input.name),
    kernel: kernel ? workspace.kernelName(kernel) : null,
    pc: hex(sample.pc),
    functionId: location?.fn.id ?? null,
    offset: hexOrNull(location?.offset),
    threads: group.threads,
    warps: group.warps,
    blocks: group.blocks.size,
    state,
    waitingOn: on?.text ?? null,
    waitingOnOffset: hexOrNull(on?.offset),
    frames: own ? [own, ...callStackOf(dump, sample).calls].flatMap((place) => framesAt(workspace, place)) : [],
    divergedThreads: group.diverged,
    sample: {
      block: sample.warp.block.index,
      thread: sample.thread,
      warpId: dump.warpId(sample.warp),
      lane: sample.id,
    },
  }
}

/** For a dump with no exception: where all its threads stand, and who waits for whom. */
export async function explainHang(dump: OpenedDump): Promise<{ waits: Wait[]; outcome: Outcome }> {
  const { loader, services } = dump.workspace
  const task = `Grouping the threads of ${dump.input.name}`
  const groups = groupThreads(dump.dump, (done, total) => services.progress({ task, done, total }))
  const { lacksThreads } = dump.dump.tree
  if (groups.length === 0) return { waits: [], outcome: lacksThreads ? inPart(NO_THREADS) : NO_THREADS }
  groups.sort((a, b) => b.threads - a.threads)

  const locations = groups.map(({ sample, grid }) => dump.locate(sample.pc, grid))
  const functions = [...new Set(locations.flatMap((location) => location?.fn ?? []))]
  const loaded = await loader.loadAndKeep(functions)
  const parties = groups.map((group, index): Party => {
    const location = locations[index]!
    const sass = location && loaded[functions.indexOf(location.fn)]!.sass
    const isHeld = group.sample.state === null ? group.diverged > 0 : group.heldForLanes > 0
    const standing: Standing = sass
      ? standingAt(sass, location.offset, isHeld)
      : { state: 'unknown', on: null, scope: null }
    return { ...group, ...standing, location, index, wait: waitOf(dump, group, { ...standing, location }) }
  })

  const waits = parties.map(({ wait }) => wait)
  const missing = parties.some(({ state }) => state === 'unknown') ? loaded.find((each) => each.missing)?.missing : null
  const kernels = [...new Set(waits.flatMap(({ kernel }) => kernel?.name ?? []))]
  const allWait = waits.every(({ state }) => state === 'blocked' || state === 'spinning')
  const outcome: Outcome = {
    headline: { kind: 'threads', data: { kernels, allWait } },
    facts: await whoWaits(dump, parties),
    gaps: present([missing && gap('waitUndecoded', missing), gap('oneMoment', null)]),
  }
  return { waits, outcome: lacksThreads ? inPart(outcome) : outcome }
}

/** Who waits for whom cannot be told for sure while some threads are missing, nor that none of them faulted. */
function inPart({ facts }: Outcome): Outcome {
  return {
    headline: { kind: 'someThreads', data: null },
    facts: restingOn('suspected', facts),
    gaps: [gap('lostThreads', null)],
  }
}
