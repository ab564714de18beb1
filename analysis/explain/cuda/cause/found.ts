import { type Hex, hex } from '../../../../parsers/bytes/hex'
import { present } from '../../../../parsers/lazy'
import type { Source } from '../../../machine/trace/dependence'
import { type Cause, newCause, type ValuePlace } from '../../../model/causes'
import { type Confidence, type Evidence, weakest } from '../../../model/claims'
import { type ExplainedFault, type Fact, type Gap, gap, restingOn, type Told } from '../../../model/facts'
import type { GuiltyInstruction, RunLimit, Subject } from '../../../model/facts/causes'

/** A cause, with the facts and the gaps that go with it. */
export interface Found extends Told, Partial<Pick<ExplainedFault, 'badValue'>> {
  cause: Cause | null
}

export function evidenceFor(place: ValuePlace | null): Evidence | null {
  return place && place.argument !== null ? { kind: 'argument', index: place.argument } : null
}

/** The cell of global memory that a value was loaded from. */
export function cellOf({ leaf, bits }: Source): ExplainedFault['badValue'] {
  const isPlaced = leaf.kind === 'memory' && leaf.load.address !== null && leaf.load.address >> 32n > 0n
  return isPlaced ? { address: leaf.load.address!, size: bits / 8 } : null
}

/**
 * Builds the result for a cause that was found. `told` is the fact that explains the cause, and also sets its
 * confidence. The third parameter describes the bad value: where the program stores it, what it is, and the load that
 * read it.
 */
export function blaming(
  kind: Cause['kind'],
  told: Fact,
  { place = null, value = null, source }: Partial<Subject & { source: Source | null }> = {},
  more: Partial<Cause> = {},
): Found {
  return {
    cause: newCause(kind, told.confidence, place, { value, ...more }),
    badValue: source ? cellOf(source) : null,
    facts: [{ ...told, evidence: present([...told.evidence, evidenceFor(place)]) }],
    gaps: [],
  }
}

/**
 * Gives the value for `Cause.offset`. That field is relative to the faulting function, so it is null for an instruction
 * in any other function.
 */
export const offsetIn = ({ offset, isElsewhere }: GuiltyInstruction): Hex | null => (isElsewhere ? null : hex(offset))

export const withoutCause = (facts: Fact[], gaps: Gap[] = []): Found => ({ cause: null, facts, gaps })

export function resting(found: Found, confidence: Confidence): Found {
  const { cause, facts, gaps, badValue = null } = found
  return {
    gaps,
    badValue,
    cause: cause && { ...cause, confidence: weakest(confidence, cause.confidence) },
    facts: restingOn(confidence, facts),
  }
}

export const lacksOf = ({ kind, value, name }: Cause): ('value' | 'element')[] =>
  (kind === 'index' && name === null) || kind === 'size'
    ? []
    : present([value === null && 'value', name?.includes('[?]') && 'element'] as const)

export function missingPartsOf(cause: Cause, limit: RunLimit | null, wouldHelp: boolean, isAssert: boolean): Gap[] {
  const lacks = lacksOf(cause)
  return lacks.length > 0 ? [gap('causePart', { lacks, limit, wouldHelp, isAssert })] : []
}
