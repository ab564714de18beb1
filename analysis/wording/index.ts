import type { Unknown } from '../model/claims'
import type { ExplainedFault, Fact, FactData, GapData, Told } from '../model/facts'
import type { Fault } from '../model/faults'
import { counted, listingOffset } from '../model/format'
import type { Verdict } from '../model/report'
import { CAUSE_SENTENCES, CAUSE_UNKNOWNS, CONTEXT_OF_CRASH } from './causes'
import { ADDRESS_SENTENCES, CULPRIT_SENTENCES, DUMP_UNKNOWNS, EXCEPTION_SENTENCES, wordOperand } from './dumps'
import { titleOf } from './fault-title'
import { HANG_SENTENCES, HANG_UNKNOWNS, WATCHDOG_SENTENCES } from './hangs'
import { CONTEXT_SENTENCES, EVENT_SENTENCES, JOIN_SENTENCES, LOG_CAUSE_SENTENCES, LOG_UNKNOWNS } from './logs'
import { HOST_SENTENCES, HOST_UNKNOWNS, MUDMP_SENTENCES, MUDMP_UNKNOWNS } from './other-dumps'
import { cannotTell, type Phrasebook, say } from './phrasebook'
import { RECORD_CAUSES, RECORD_CONTEXT, RECORD_SENTENCES, RECORD_UNKNOWNS } from './record'

/**
 * The sentences of all facts. A report lists facts in the order of these keys: the cause, then the evidence, then what
 * was merely reported.
 */
const SENTENCES: Phrasebook<FactData, string | string[]> = {
  finding: ({ message }) => message,
  ...RECORD_CAUSES,
  ...CAUSE_SENTENCES,
  ...LOG_CAUSE_SENTENCES,
  ...WATCHDOG_SENTENCES,
  ...RECORD_SENTENCES,
  ...CULPRIT_SENTENCES,
  ...EVENT_SENTENCES,
  ...ADDRESS_SENTENCES,
  ...CONTEXT_OF_CRASH,
  ...CONTEXT_SENTENCES,
  ...EXCEPTION_SENTENCES,
  ...JOIN_SENTENCES,
  ...HANG_SENTENCES,
  ...RECORD_CONTEXT,
  ...MUDMP_SENTENCES,
  ...HOST_SENTENCES,
  alsoReported: ({ input, fact }) => `${input === null ? '' : `${input} fits this fault. `}${sentencesOf(fact)[0]}`,
  splitWarp: ({ offset, lanes }) =>
    `The lane masks bear out the unconverged-warp finding: ${listingOffset(offset)} was reached with ${counted(lanes, 'lane')} diverged.`,
}

const UNKNOWNS: Phrasebook<GapData, Unknown> = {
  ...DUMP_UNKNOWNS,
  ...CAUSE_UNKNOWNS,
  ...HANG_UNKNOWNS,
  ...LOG_UNKNOWNS,
  ...MUDMP_UNKNOWNS,
  ...HOST_UNKNOWNS,
  ...RECORD_UNKNOWNS,
  noCrash: ({ wasChecked }) =>
    cannotTell(
      'where a crash happened',
      'the inputs hold code, and no dump or log of a crash',
      `Open one beside them${wasChecked ? '' : ', or check all their code with "faultline audit"'}.`,
    ),
}

/**
 * Each key is a kind of fact that is sorted with the kind that it maps to, so that facts about the same threads stay
 * together.
 */
const TOLD_WITH: Partial<Record<string, string>> = { driverBarrier: 'activity', polledValue: 'awaitedValue' }

function inOrder<Item extends { kind: string }>(book: object, items: readonly Item[]): Item[] {
  const kinds = Object.keys(book)
  const rank = ({ kind }: Item): number => kinds.indexOf(TOLD_WITH[kind] ?? kind)
  return [...items].sort((a, b) => rank(a) - rank(b))
}

const sentencesOf = (fact: Fact): string[] => [say(SENTENCES, fact)].flat()

/** The facts and gaps that are marked as details once the cause is known, because a reader can then skip them. */
const DETAILS: (keyof FactData | keyof GapData)[] = [
  'culprit',
  'stoppedItself',
  'fromBase',
  'nearEdge',
  'demands',
  'raised',
  'leastGrid',
  'absentMemory',
  'alsoReported',
  'callStack',
  'sourceLine',
  'assertText',
]

export function inWords({ facts, gaps }: Told, hasCause = false): Pick<Verdict, 'claims' | 'unknowns'> {
  const rank = (kind: (typeof DETAILS)[number]): { isDetail?: boolean } =>
    hasCause && DETAILS.includes(kind) ? { isDetail: true } : {}
  return {
    claims: inOrder(SENTENCES, facts).flatMap((fact) =>
      sentencesOf(fact).map((text) => ({
        text,
        confidence: fact.confidence,
        evidence: fact.evidence,
        ...rank(fact.kind),
      })),
    ),
    unknowns: inOrder(UNKNOWNS, gaps).map((each) => ({ ...say(UNKNOWNS, each), ...rank(each.kind) })),
  }
}

export function wordFault({ facts, gaps, badValue: _, ...fault }: ExplainedFault): Fault {
  return {
    ...fault,
    title: titleOf(facts, fault.kind),
    operands: fault.operands.map(wordOperand),
    ...inWords({ facts, gaps }, fault.cause !== null),
  }
}
