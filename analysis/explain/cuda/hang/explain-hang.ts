import { hex, hexOrNull } from '../../../../parsers/bytes/hex'
import { callStackOf } from '../../../machine/call-stack'
import type { Unknown } from '../../../model/claims'
import { counted, listed } from '../../../model/format'
import type { Verdict } from '../../../model/report'
import { newWait, type Wait } from '../../../model/waits'
import type { NoDisassembly } from '../../../workspace/code/disassembler'
import type { OpenedDump } from '../../../workspace/opened-dump'
import { framesAt } from '../../site'
import { hangClaims, type Party } from './parties'
import { type Standing, standingAt } from './standing'
import { groupThreads, type ThreadGroup } from './thread-groups'

const ONE_MOMENT: Unknown = {
  what: 'whether the program is stuck or only slow',
  because: 'a dump shows one moment, and this one holds no exception',
  remedy: null,
}

const NO_THREADS: Verdict = {
  headline: 'No exception, and no kernel running',
  claims: [],
  unknowns: [
    {
      what: 'what went wrong',
      because: 'no thread was on the GPU when the dump was taken',
      remedy:
        'If the program hangs, it waits on the host side: look at its CPU threads, or at the dumps of the other ranks.',
    },
  ],
}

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
export async function explainHang(dump: OpenedDump): Promise<{ waits: Wait[]; verdict: Verdict }> {
  const { loader, services } = dump.workspace
  const task = `Grouping the threads of ${dump.input.name}`
  const groups = groupThreads(dump.dump, (done, total) => services.progress({ task, done, total }))
  const { lacksThreads } = dump.dump.tree
  if (groups.length === 0) return { waits: [], verdict: lacksThreads ? inPart(NO_THREADS) : NO_THREADS }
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
  const verdict = {
    headline: headlineOf(waits),
    claims: await hangClaims(dump, parties),
    unknowns: unknownsOf(missing),
  }
  return { waits, verdict: lacksThreads ? inPart(verdict) : verdict }
}

/** Who waits for whom cannot be told for sure while some threads are missing, nor that none of them faulted. */
function inPart({ claims }: Verdict): Verdict {
  return {
    headline: 'No exception among the threads that are whole in the dump',
    claims: claims.map((each) => ({ ...each, confidence: 'suspected' })),
    unknowns: [
      {
        what: 'whether another thread faulted, or is being waited for',
        because: 'some threads are in a part of the dump that is cut off or damaged',
        remedy: 'Copy or capture it again.',
      },
    ],
  }
}

function headlineOf(waits: readonly Wait[]): string {
  const kernels = [...new Set(waits.flatMap(({ kernel }) => kernel?.name ?? []))]
  const where =
    kernels.length > 2 ? ` in ${counted(kernels.length, 'kernel')}` : kernels.length > 0 ? ` in ${listed(kernels)}` : ''
  const isWaiting = waits.every(({ state }) => state === 'blocked' || state === 'spinning')
  return isWaiting ? `Every thread is waiting${where}` : `No exception; threads are running${where}`
}

function unknownsOf(missing: NoDisassembly | null | undefined): Unknown[] {
  return missing
    ? [{ what: 'what the threads wait on', because: missing.because, remedy: missing.remedy }, ONE_MOMENT]
    : [ONE_MOMENT]
}
