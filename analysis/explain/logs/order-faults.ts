import { type ExplainedFault, fact } from '../../model/facts'
import { baseName } from '../../model/format'

/**
 * Sorts faults from the most informative to the least. The CUDA runtime's error only repeats a fault, so it comes after
 * every other report from the GPU, whichever file that is in.
 */
export function byWhatTheyTell(faults: readonly ExplainedFault[]): ExplainedFault[] {
  const rank = ({ source, machine }: ExplainedFault): number =>
    source === 'host-core' ? 3 : source !== 'runtime' ? 0 : machine === 'derived' ? 1 : 2
  return [...faults].sort((a, b) => rank(a) - rank(b))
}

/** Merges each message that a kernel printed into a trap that a tool reported, unless their source files differ. */
export function withPrintedLinesInTraps(faults: readonly ExplainedFault[]): ExplainedFault[] {
  const traps = faults.filter(({ kind }) => kind === 'trap')
  const taken = new Set<ExplainedFault>()
  return faults.filter((printed) => {
    const [said] = printed.source === 'printf' ? printed.facts : []
    const trap = said && traps.find((each) => !taken.has(each) && mayBeAt(each, printed))
    if (!trap) return true
    taken.add(trap)
    const input = printed.input === trap.input ? null : printed.input
    trap.facts.push(fact('alsoReported', 'suspected', { input, fact: said }, ...said.evidence))
    return false
  })
}

function mayBeAt({ frames }: ExplainedFault, { frames: [printed] }: ExplainedFault): boolean {
  const files = frames.flatMap(({ file }) => (file ? baseName(file) : []))
  return !printed?.file || files.length === 0 || files.includes(baseName(printed.file))
}
