import { createContext, type ReactElement, type ReactNode, use } from 'react'
import type { Report } from '../../analysis/model/report'
import type { ThreadRef } from '../../analysis/views/recovered-runs'
import { useSession } from '../state/session'
import { inThread, type MemoryPlace, showMemory, useThread } from '../state/thread'
import { Link } from './parts'

/** Matches a number that looks like a pointer: wider than 32 bits, and within the 57 bits that an address can have. */
const POINTER = /^0x[1-9a-f][\da-f]{8,13}$/

export const isPointerLike = (text: string): boolean => POINTER.test(text)

/** Picks the memory space that a hex number links to. A short number is an address only if the report says so. */
function spaceOf(text: string, report: Report | null): MemoryPlace['space'] | null {
  const { faults = [], waits = [] } = report ?? {}
  const space = faults.find(({ access }) => access?.address === text)?.access?.space
  // A global access stays global, even where its address lies in the window of shared or local memory.
  if (isPointerLike(text)) return space === 'global' ? space : 'generic'
  if (space) return space === 'tensor' || space === 'constant' ? null : space
  const isAwaited = waits.some(({ mbarrier, poll }) => mbarrier?.address === text || poll?.address === text)
  return isAwaited ? 'shared' : null
}

/**
 * The thread that the enclosed text is about, and that its links select. It is null if the text is about no thread of a
 * dump. Without a provider, links keep the chosen thread.
 */
export const AboutThread = createContext<ThreadRef | null | undefined>(undefined)

/** An address that links to the Memory tab, if there is a dump to look into. */
export function Address({ children, ...place }: MemoryPlace & { children?: ReactNode }): ReactNode {
  const thread = use(AboutThread)
  const hasMemory = useThread(({ warp }) => (thread === undefined ? warp : thread) !== null)
  if (!hasMemory) return children ?? place.address
  return (
    <Link title="Show it in Memory" onClick={() => inThread(thread, () => showMemory(place))}>
      {children ?? place.address}
    </Link>
  )
}

/** Text in which each address is a link. `onlyLong` is for values, where a small number could be anything. */
export function WithAddresses({ text, onlyLong }: { text: string; onlyLong?: boolean }): ReactElement {
  const report = useSession((session) => (onlyLong ? null : session.report))
  return (
    <>
      {text.split(/\b(0x[\da-f]+)\b/).map((piece, nth) => {
        const space = nth % 2 === 1 && spaceOf(piece, report)
        return space ? <Address key={nth} space={space} address={piece} /> : piece
      })}
    </>
  )
}
