import { newCause } from '../model/causes'
import { combined, type ExplainedFault, type Fact, fact } from '../model/facts'
import { isCauseFact } from '../model/facts/causes'
import type { Finding } from '../model/findings'
import type { Wait } from '../model/waits'

/** A finding on the faulting instruction is its cause. One that is proved takes the place of any other. */
export function withFindings(fault: ExplainedFault, findings: readonly Finding[]): ExplainedFault {
  const facts = findingsOnFault(fault, findings)
  const [first] = facts
  if (!first || (fault.cause && first.confidence === 'suspected')) return combined(fault, { facts })
  const rest = {
    ...fault,
    facts: fault.facts.filter(({ kind }) => !isCauseFact(kind)),
    gaps: fault.gaps.filter(({ kind }) => kind !== 'cause' && kind !== 'causePart'),
  }
  return combined(rest, { facts, cause: newCause('miscompile', first.confidence, null) })
}

function findingsOnFault({ functionId, offset }: ExplainedFault, findings: readonly Finding[]): Fact[] {
  // An undefined register is how a more specific fault, such as a broken cache policy, shows itself.
  const isSymptom = ([, { rule }]: [number, Finding]): number => Number(rule === 'undefined-register')
  return [...findings.entries()]
    .filter(
      ([, each]) => each.functionId === functionId && each.offsets.includes(offset ?? '') && each.severity !== 'note',
    )
    .sort((a, b) => isSymptom(a) - isSymptom(b))
    .map(([index, { severity, message }]) =>
      fact('finding', severity === 'error' ? 'derived' : 'suspected', { message }, { kind: 'finding', index }),
    )
}

/** `unconverged-warp` says that a warp can be split at an instruction. A dump's lane masks can show that one was. */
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
