import { create } from 'zustand'
import type { FunctionId } from '../../analysis/model/claims'
import { counted } from '../../analysis/model/format'
import type { ListingView } from '../../analysis/views/listing'
import type { RegisterRef, RegisterFlow } from '../../analysis/views/register-flow'
import type { Hex } from '../../parsers/bytes/hex'
import { recall, watchInputs } from '../engine/ask'
import { checkFunction } from './findings'
import { attempt, remark, showTab, useFrame } from './frame'

export interface Place {
  functionId: FunctionId
  index: number
}

/** The function that is shown, and the instruction that is selected in it. */
interface Code {
  listing: ListingView | null
  index: number
  /** The register of that instruction that the caret is on. */
  register: RegisterRef | null
  /** Counts jumps, each of which scrolls the selection into view. */
  jumps: number
  /**
   * The frame of the instruction's inline stack that the source pane shows. If null, it shows the innermost frame whose
   * source was found.
   */
  frame: { file: string; line: number } | null
  trace: RegisterFlow | null
  /** The instructions of the line that was chosen in the source or the PTX. */
  linked: number[]
  past: Place[]
  future: Place[]
}

export const useCode = create<Code>(() => ({
  listing: null,
  index: 0,
  register: null,
  jumps: 0,
  frame: null,
  trace: null,
  linked: [],
  past: [],
  future: [],
}))

/** Finds the index of the instruction at an offset, or -1 if no instruction starts there. */
export function indexAt({ offsets }: ListingView, offset: Hex | null): number {
  const wanted = Number(offset ?? NaN)
  let [low, high] = [0, offsets.length - 1]
  while (low < high) {
    const middle = (low + high) >> 1
    if (offsets[middle]! < wanted) low = middle + 1
    else high = middle
  }
  return offsets[low] === wanted ? low : -1
}

export function selectedPlace({ listing, index }: Code = useCode.getState()): Place | null {
  return listing && { functionId: listing.functionId, index }
}

let latestJump = 0

/** Shows a function and selects an instruction in it. `target` is the instruction's index, or its offset in hex. */
export function goTo(
  functionId: FunctionId,
  target: number | Hex,
  { keepsTab = false, history }: { keepsTab?: boolean; history?: Pick<Code, 'past' | 'future'> } = {},
): Promise<void> {
  return attempt(async () => {
    const jump = ++latestJump
    const isCurrent = watchInputs()
    const shown = useCode.getState().listing
    const listing = shown?.functionId === functionId ? shown : await recall('listing', functionId)
    // This yields to the event loop, so that decoding a huge listing and drawing it are separate tasks.
    if (listing !== shown) await new Promise((resolve) => setTimeout(resolve))
    if (jump !== latestJump || !isCurrent()) return
    const found =
      typeof target === 'number' ? Math.min(target, Math.max(0, listing.offsets.length - 1)) : indexAt(listing, target)
    if (found < 0) remark(`No instruction starts at ${target} in this function.`)
    useCode.setState((code) => {
      const here = selectedPlace(code)
      const isSame = listing === code.listing
      const index = found >= 0 ? found : isSame ? code.index : 0
      const hasMoved = here && (!isSame || here.index !== index)
      return {
        listing,
        index,
        register: null,
        frame: null,
        jumps: code.jumps + 1,
        ...(!isSame && { trace: null, linked: [] }),
        ...(history ?? (hasMoved && { past: [...code.past, here], future: [] })),
      }
    })
    if (!keepsTab && useFrame.getState().tab !== 'graph') showTab('code')
    if (listing !== shown) void checkFunction(functionId)
  })
}

/** Goes to an instruction of the function that is shown. */
export async function jumpTo(target: number | Hex): Promise<void> {
  const { listing } = useCode.getState()
  if (listing) await goTo(listing.functionId, target)
}

export async function goBack(): Promise<void> {
  const { past, future } = useCode.getState()
  const [to, here] = [past.at(-1), selectedPlace()]
  if (to && here)
    await goTo(to.functionId, to.index, { history: { past: past.slice(0, -1), future: [here, ...future] } })
}

export async function goForward(): Promise<void> {
  const { past, future } = useCode.getState()
  const [to, here] = [future[0], selectedPlace()]
  if (to && here) await goTo(to.functionId, to.index, { history: { past: [...past, here], future: future.slice(1) } })
}

/** Goes to a branch's target or, from a target, to the first branch that leads there. */
export async function followBranch(): Promise<void> {
  const { listing, index } = useCode.getState()
  const branches = listing?.branches ?? []
  const target = branches.find(({ from }) => from === index)?.to ?? branches.find(({ to }) => to === index)?.from
  if (target === undefined) remark('No branch within this function starts or ends here.')
  else await jumpTo(target)
}

/** Marks the instructions that a line of source or PTX gave rise to, and selects one. */
export async function showLinked(linked: number[]): Promise<void> {
  useCode.setState({ linked, trace: null })
  if (linked.length === 0) return remark('No instruction of this function comes from that line.')
  remark(`That line gave ${counted(linked.length, 'instruction')}.`)
  if (!linked.includes(useCode.getState().index)) await jumpTo(linked[0]!)
}
