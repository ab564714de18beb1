import { newCause } from '../model/causes'
import { combined, type ExplainedFault, type Fact, fact } from '../model/facts'
import { isCauseFact } from '../model/facts/causes'
import { ADDRESS_FAULTS } from '../model/faults'
import type { Finding } from '../model/findings'
import type { Wait } from '../model/waits'

/**
 * Adds the findings on the faulting instruction to a fault. A finding that can raise the fault's exception becomes its
 * cause, unless running the code has confirmed another cause.
 */
export function withFindings(fault: ExplainedFault, findings: readonly Finding[]): ExplainedFault {
  const facts = findingsOnFault(fault, findings)
  const [first] = facts
  // A finding with a witness overrides another cause, because it also comes from running the code. It shows that the
  // PTX correctly handles the values that the other cause would blame.
  const isWitnessed = findings.some(({ witness, functionId }) => witness && functionId === fault.functionId)
  if (
    !first ||
    (!isWitnessed && fault.cause && (first.confidence === 'suspected' || fault.cause.confidence !== 'suspected'))
  )
    return combined(fault, { facts })
  const rest = {
    ...fault,
    facts: fault.facts.filter(({ kind }) => !isCauseFact(kind)),
    gaps: fault.gaps.filter(({ kind }) => kind !== 'cause' && kind !== 'causePart'),
  }
  return combined(rest, { facts, cause: newCause('miscompile', first.confidence, null) })
}

/** Whether what a finding says of an instruction could make it raise the fault's exception. */
function explains({ rule, registers }: Finding, { kind, instruction }: ExplainedFault): boolean {
  if (rule === 'misaligned-stack') return kind === 'misaligned-address' || kind === 'other'
  if (!ADDRESS_FAULTS.includes(kind) || ['cache-policy', 'wrong-value'].includes(rule) || !instruction) return true
  if (rule === 'unconverged-warp') return false
  // An undefined register explains a bad address only if it is part of that address. SASS names a 64-bit pair by its
  // lower register, so the upper one is looked up under that name.
  const inBrackets: string[] =
    instruction
      .match(/\[[^\]]*\]/g)
      ?.join()
      .match(/U?R\d+/g) ?? []
  const lowerOf = (name: string): string => name.replace(/\d+/, (number) => String(Number(number) & ~1))
  return (
    inBrackets.length === 0 || registers.some((name) => inBrackets.includes(name) || inBrackets.includes(lowerOf(name)))
  )
}

function findingsOnFault(fault: ExplainedFault, findings: readonly Finding[]): Fact[] {
  const { functionId, offset } = fault
  // An `undefined-register` finding is sorted last, because it can be just the symptom of a more specific finding, such
  // as a broken cache policy.
  const isSymptom = ([, { rule }]: [number, Finding]): number => Number(rule === 'undefined-register')
  return [...findings.entries()]
    .filter(
      ([, each]) =>
        each.functionId === functionId &&
        each.offsets.includes(offset ?? '') &&
        each.severity !== 'note' &&
        explains(each, fault),
    )
    .sort((a, b) => isSymptom(a) - isSymptom(b))
    .map(([index, { severity, message }]) =>
      fact('finding', severity === 'error' ? 'derived' : 'suspected', { message }, { kind: 'finding', index }),
    )
}

/**
 * Confirms `unconverged-warp` findings. Such a finding says only that a warp can be diverged at an instruction, and a
 * dump's lane masks can show that one really was.
 */
export function confirmDivergence(
  findings: readonly Finding[],
  faults: readonly ExplainedFault[],
  waits: readonly Wait[],
): Fact[] {
  const blocked = waits.filter(({ state }) => state === 'blocked')
  const split = [
    ...faults.map((fault) => ({ ...fault, lanes: fault.divergedLanes })),
    ...blocked.map((wait) => ({ ...wait, offset: wait.waitingOnOffset, lanes: wait.divergedThreads })),
  ]
  return findings.flatMap(({ rule, functionId, offsets }, index) => {
    const warp = split.find(
      (each) => each.lanes && each.functionId === functionId && offsets.includes(each.offset ?? ''),
    )
    if (!warp || rule !== 'unconverged-warp') return []
    return fact('splitWarp', 'derived', { offset: warp.offset!, lanes: warp.lanes! }, { kind: 'finding', index })
  })
}
