import type { Source } from '../../../machine/trace/dependence'
import type { Cause, ValuePlace } from '../../../model/causes'
import { type Confidence, type Evidence, weakest } from '../../../model/claims'
import { type ExplainedFault, type Gap, gap, restingOn, type Told } from '../../../model/facts'
import type { RunLimit } from '../../../model/facts/causes'
import { present } from '../../../../parsers/lazy'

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
