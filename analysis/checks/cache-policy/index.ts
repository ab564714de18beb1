import { hex } from '../../../parsers/bytes/hex'
import { present } from '../../../parsers/lazy'
import type { SassFunction } from '../../../parsers/sass/model'
import { effectTableOf } from '../../isa/effect-table'
import type { Finding, FunctionPlace, PolicyInPtx } from '../../model/findings'
import { type Check, flowBlindSpots } from '../check'
import { type DescriptorRead, findDescriptorReads, isMadeFrom } from './accesses'
import { addSiblings, breakageFindings, type JudgedUse, lostHintFinding, RULE } from './findings'
import { isPlain, judge, type Judgement, severityOf } from './judge'
import { PolicyOrigins } from './origins'
import { ALL_BITS, describePolicy } from './policy-bits'
import { counterparts, findWrittenHints, placeInPtx, settleByOrder, type WrittenHints } from './ptx-pairing'

export const cachePolicy: Check = {
  rules: [RULE],
  run(fn, { place, ptx }) {
    const policyOrigins = new PolicyOrigins(fn)
    const accesses = findDescriptorReads(fn)
    const hints = accesses.length > 0 ? findWrittenHints(fn.name, ptx) : null
    const judgements = present(
      accesses.map((access) => !isPlain(policyOrigins, access) && judge(fn, policyOrigins, access)),
    )
    const fitting = judgements.map(({ access: { index }, origins }) => ({
      index,
      accesses: hints ? counterparts(hints, fn.instructions[index]!, origins) : [],
    }))
    const written = settleByOrder(fn, fitting).map((found) =>
      hints && found.length > 0 ? placeInPtx(hints, found) : null,
    )
    const uses = judgements.map((judgement, nth) => pair(fn, place, policyOrigins, written[nth]!, judgement))
    return {
      findings: [...breakageFindings(fn, place, uses), ...(hints ? lostHints(fn, place, hints, accesses, uses) : [])],
      policies: uses.map(({ use }) => use),
      blindSpots: blindSpots(fn, uses),
    }
  },
  acrossFunctions: addSiblings,
}

function pair(
  fn: SassFunction,
  place: () => FunctionPlace,
  policyOrigins: PolicyOrigins,
  ptx: PolicyInPtx | null,
  judgement: Judgement,
): JudgedUse {
  const { access, origins, isTraced, breakage } = judgement
  const instruction = fn.instructions[access.index]!
  const lower = access.lower === null ? { value: 0, mask: ALL_BITS } : policyOrigins.bits(access.index, access.lower)
  const isBroken = breakage !== null && severityOf(breakage) === 'error'
  return {
    ...judgement,
    use: {
      ...place(),
      offset: hex(instruction.offset),
      instruction: instruction.text,
      status: isBroken ? 'broken' : isTraced ? 'paired' : 'unknown',
      ...describePolicy(origins, lower),
      builtAt: [...new Set(origins.map(({ index }) => hex(fn.instructions[index]!.offset)))],
      ptx,
    },
  }
}

function lostHints(
  fn: SassFunction,
  place: () => FunctionPlace,
  hints: WrittenHints,
  accesses: readonly DescriptorRead[],
  uses: readonly JudgedUse[],
): Finding[] {
  if (!fn.complete) return []
  // ptxas can merge accesses, so a hint counts as lost only if no instruction matches it, regardless of PTX line.
  const anyLine = { ...hints, source: { ptx: hints.source.ptx } }
  const kept = new Set(
    uses.flatMap(({ access, origins }) => counterparts(anyLine, fn.instructions[access.index]!, origins)),
  )
  const hinted = new Set(uses.map(({ access }) => access))
  const plain = accesses.filter((access) => !hinted.has(access)).map(({ index }) => fn.instructions[index]!)
  const lost = hints.accesses.filter(
    (access) => !kept.has(access) && plain.some(({ opcode }) => isMadeFrom(opcode, access.instruction.opcode)),
  )
  const suspects = plain.filter(({ opcode }) => lost.some(({ instruction }) => isMadeFrom(opcode, instruction.opcode)))
  return lost.length > 0
    ? [
        lostHintFinding(
          place,
          hints,
          lost,
          suspects.map(({ offset }) => offset),
        ),
      ]
    : []
}

function blindSpots(fn: SassFunction, uses: readonly JudgedUse[]): string[] {
  const spots = fn.complete
    ? flowBlindSpots(fn)
    : ['In a fragment, a policy that is built outside it cannot be traced.']
  if (uses.some(({ use }) => use.origin === 'parameter' || use.origin === 'computed'))
    spots.push('The value of a policy that is passed in, or computed at run time, is not checked.')
  if (effectTableOf(fn).hidesDescriptors)
    spots.push('Without encodings, a listing for sm_80 to sm_89 does not show which descriptor a plain access reads.')
  return spots
}
