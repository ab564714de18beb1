import { hex, hexOrNull } from '../../../../parsers/bytes/hex'
import { present } from '../../../../parsers/lazy'
import { indexAtOffset } from '../../../../parsers/sass/instruction'
import { callStackOf } from '../../../machine/dump/call-stack'
import { gap, type Outcome, restingOn } from '../../../model/facts'
import { newWait, type Wait } from '../../../model/waits'
import { framesAt } from '../../../workspace/code/frames'
import type { OpenedDump } from '../../../workspace/opened-dump'
import { loopFate } from './loop-fate'
import { isWaiting, type Party, rolesOf } from './parties'
import { standingAt, UNKNOWN_STANDING } from './standing'
import { groupThreads, type ThreadGroup } from './thread-groups'
import { whoWaits } from './who-waits'

const MOST_LOOPS = 3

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

/** Explains a dump with no exception, by where all its threads stand and who waits for whom. */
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
  const stood = groups.map((group, index) => {
    const location = locations[index]!
    const sass = location && loaded[functions.indexOf(location.fn)]!.sass
    const at = sass ? indexAtOffset(sass, location.offset) : -1
    const point = sass && at >= 0 ? { sass, index: at } : null
    const standing = point ? standingAt(point, group.sample) : UNKNOWN_STANDING
    return { ...group, ...standing, location, point, index, wait: waitOf(dump, group, { ...standing, location }) }
  })
  const waits = stood.map(({ wait }) => wait)
  const roles = rolesOf(waits)
  const parties = stood.map((each, index): Party => ({ ...each, role: roles[index]! }))
  const { facts, gaps, deadlock } = whoWaits(dump, parties)
  // A stuck launch is waiting for the few threads that still run, so the smallest groups are looked at.
  const running = parties.filter(({ state }) => state === 'running').slice(-MOST_LOOPS)
  const fates = running.reverse().flatMap((party) => loopFate(dump, party) ?? [])
  const endless = fates.find(({ kind }) => kind === 'endlessLoop')
  const isEndless = endless?.confidence === 'derived'

  const missing = parties.some(({ state }) => state === 'unknown') ? loaded.find((each) => each.missing)?.missing : null
  const kernels = [...new Set(waits.flatMap(({ kernel }) => kernel?.name ?? []))]
  const allWait = parties.every(isWaiting)
  const outcome: Outcome = {
    headline: { kind: 'threads', data: { kernels, allWait, isDeadlock: deadlock === 'derived', isEndless } },
    facts: [...facts, ...present([endless ?? fates[0]])],
    gaps: present([
      missing && gap('waitUndecoded', missing),
      ...gaps,
      deadlock !== 'derived' && !isEndless && gap('oneMoment', null),
    ]),
  }
  return { waits, outcome: lacksThreads ? inPart(outcome) : outcome }
}

/**
 * Weakens the answer for a dump that has lost some threads. Those may be what the others wait for, or may have faulted.
 */
function inPart({ facts }: Outcome): Outcome {
  return {
    headline: { kind: 'someThreads', data: null },
    facts: restingOn('suspected', facts),
    gaps: [gap('lostThreads', null)],
  }
}
