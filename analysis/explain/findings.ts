import { type ExplainedFault, type Fact, fact } from '../model/facts'
import type { Finding } from '../model/findings'
import type { Wait } from '../model/waits'

/** A finding on the faulting instruction is its cause. */
export function findingsOnFault({ functionId, offset }: ExplainedFault, findings: readonly Finding[]): Fact[] {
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
