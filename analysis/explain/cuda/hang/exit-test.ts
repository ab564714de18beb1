import { outcomeAt, type Recovery } from '../../../machine/dump/recovery'
import type { Step } from '../../../machine/executor/step'
import { hasLane } from '../../../machine/executor/vector'
import { firstWhere, type Source, wordChanges } from '../../../machine/trace/dependence'
import type { Term } from '../../../machine/trace/slice'
import { CHANGED, FILLED } from '../../../machine/trace/trial'

interface ExitTest {
  /** Says whether the loop ends if the poll reads `value`. */
  leaves: (value: bigint) => boolean
  /** The other values that go into the test. */
  known: bigint[]
  bits: number
}

/**
 * Finds the first branch after a poll that depends on the value read, and gives its outcome as a function of that
 * value.
 */
export function exitTest(recovery: Recovery, poll: Step, lane: number): ExitTest | null {
  const isPolled = ({ leaf }: Source): boolean => leaf.kind === 'memory' && leaf.load.step === poll
  const own = recovery.log.steps.slice(poll.position + 1).filter(({ lanes }) => hasLane(lanes, lane))
  for (const [nth, step] of own.entries()) {
    const outcome = step.action?.control && outcomeAt(step, lane)
    const test = outcome && recovery.plainDependence(outcome)
    const polled = test?.sources.filter(isPolled) ?? []
    if (!test || polled.length === 0) continue
    const changes = (value: bigint): [Term, number][] => wordChanges(polled.map((source) => [source, value]))
    // The test can be joined with another that the dump cannot decide, such as a test of the clock. That other test is
    // tried both ways.
    const probe = test.asRun.with(changes(0n))
    const isChanged = (term: Term): boolean => (probe.flagsOf([term]) & CHANGED) !== 0
    const joined = test.slice.terms
      .filter(isChanged)
      .flatMap(({ inputs }) => inputs.filter((input) => !isChanged(input)))
    const opaque = joined.filter((term) => term.operation && probe.flagsOf([term]) & FILLED)
    const known = [0, 1, ...test.terms.flatMap((term) => (isChanged(term) ? [] : (term.value ?? [])))].map((word) =>
      BigInt(word >>> 0),
    )
    const stays = own[nth + 1]?.index === step.index + 1 ? 0n : 1n
    for (const other of [1, 0]) {
      const leaves = (value: bigint): boolean =>
        test.asRun.with([...opaque.map((term) => [term, other] as const), ...changes(value)]).valueOf(test.results) !==
        stays
      const samples = [...known, 0x7fffffffn, 0xffffffffn].map(leaves)
      if (samples.includes(true) && samples.includes(false)) return { leaves, known, bits: polled[0]!.bits }
    }
  }
  return null
}

/**
 * Finds the value that ends a wait: the least one, if all larger ones do too, or else the one that the code compares
 * with.
 */
export function awaitedBy(
  { leaves, known, bits }: ExitTest,
  seen: bigint,
  isAtomic: boolean,
): { awaited: bigint | null; isLeast: boolean } {
  const end = 1n << BigInt(Math.min(bits, 32) - 1)
  const distance = firstWhere((more) => leaves(seen + more), end)
  const isLeast =
    !leaves(seen) && !leaves(seen - 1n) && [0n, 1n, 2n, 17n].every((more) => leaves(seen + distance + more))
  if (isLeast) return { awaited: BigInt.asUintN(bits, seen + distance), isLeast }
  const ending = [...new Set(known)].filter(leaves)
  const isOnly = ending.length === 1 && !leaves(ending[0]! + 1n)
  // A thread that spins on a lock waits for it to be free, which is 0, even if other values would end the loop too.
  return { awaited: isOnly || (isAtomic && seen !== 0n && ending.includes(0n)) ? ending[0]! : null, isLeast: false }
}

/**
 * Gives the one value that keeps a loop going, if there is just one. The loop's threads must have been reading that
 * value.
 */
export function onlyStaying({ leaves, known }: ExitTest): bigint | null {
  const [value, other] = [...new Set(known)].filter((each) => !leaves(each))
  return value !== undefined && other === undefined && leaves(value + 1n) && leaves(value - 1n) ? value : null
}
