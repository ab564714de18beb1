import { wordOf } from '../../../isa/idioms'
import { controlOf, opcodeOf } from '../../../isa/opcodes'
import type { Onward } from '../../../machine/run/onward'
import { Dependence, firstWhere, type Source, wordChanges } from '../../../machine/run/sources'
import { Trial } from '../../../machine/run/values'
import { outcomeOf } from '../../../machine/run/warp-runner'
import { joined, type Step, type Word } from '../../../machine/run/words'

interface ExitTest {
  /** Whether the loop ends if the poll gives this. */
  leaves: (value: bigint) => boolean
  /** The other values that go into the test. */
  known: bigint[]
  bits: number
}

/** The first branch after a poll that depends on what it read, as a function of that. */
export function exitTest({ steps, values }: Onward, poll: Step, lane: number): ExitTest | null {
  const isPolled = ({ leaf }: Source): boolean => leaf.kind === 'memory' && leaf.load.step === poll
  for (const step of steps.slice(poll.position + 1)) {
    if (step.isSkipped || !((step.lanes >>> lane) & 1) || !controlOf(step.sass.instructions[step.index]!)) continue
    const test = new Dependence({ values, stops: new Map() }, outcomeOf(step, lane))
    const polled = test.sources.filter(isPolled)
    if (polled.length === 0) continue
    const changes = (value: bigint): Map<Word, number> => wordChanges(polled.map((source) => [source, value]))
    // The test can be joined with another that the dump cannot decide, such as of a clock. That one is tried both ways.
    const probe = new Trial(values, changes(0n))
    const opaque = test.words.filter((word) => {
      const { unknown, change } = probe.ask(joined([word]))
      return (
        unknown &&
        !change &&
        word.step &&
        !word.leaf &&
        opcodeOf(word.step.sass.instructions[word.step.index]!).operation === 'compares'
      )
    })
    const immediates = test.words.flatMap(
      ({ step: made }) => made?.sass.instructions[made.index]!.operands.flatMap((each) => wordOf(each) ?? []) ?? [],
    )
    const known = [
      0,
      1,
      ...immediates,
      ...test.words.flatMap((word) => (probe.ask(joined([word])).change ? [] : (values.of(word) ?? []))),
    ].map(BigInt)
    const stays =
      steps.slice(step.position + 1).find(({ lanes }) => (lanes >>> lane) & 1)?.index === step.index + 1 ? 0n : 1n
    for (const other of [1, 0]) {
      const leaves = (value: bigint): boolean =>
        test.quantity(
          new Trial(values, new Map([...opaque.map((word) => [word, other] as const), ...changes(value)])),
        ) !== stays
      const samples = [...known, 0x7fffffffn, 0xffffffffn].map(leaves)
      if (samples.includes(true) && samples.includes(false)) return { leaves, known, bits: polled[0]!.bits }
    }
  }
  return null
}

/** The value that ends a wait: the least of all that do, or else the one that the code names. */
export function awaitedBy(
  { leaves, known, bits }: ExitTest,
  seen: bigint,
): { awaited: bigint | null; isLeast: boolean } {
  const end = 1n << BigInt(Math.min(bits, 32) - 1)
  const distance = firstWhere((more) => leaves(seen + more), end)
  const isLeast =
    !leaves(seen) && !leaves(seen - 1n) && [0n, 1n, 2n, 17n].every((more) => leaves(seen + distance + more))
  if (isLeast) return { awaited: BigInt.asUintN(bits, seen + distance), isLeast }
  const ending = [...new Set(known)].filter(leaves)
  const isOnly = ending.length === 1 && !leaves(ending[0]! + 1n)
  // A lock is awaited to be free, though any other value would end the loop too.
  return { awaited: isOnly || (seen !== 0n && ending.includes(0n)) ? ending[0]! : null, isLeast: false }
}

/** Where just one value keeps a loop going, that is what its threads have been reading. */
export function onlyStaying({ leaves, known }: ExitTest): bigint | null {
  const [value, other] = [...new Set(known)].filter((each) => !leaves(each))
  return value !== undefined && other === undefined && leaves(value + 1n) && leaves(value - 1n) ? value : null
}
