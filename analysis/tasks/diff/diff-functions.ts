import { hex } from '../../../parsers/bytes/hex'
import { InputError } from '../../../parsers/errors'
import type { SassFunction } from '../../../parsers/sass/model'
import { ascending, lastAtOrBefore } from '../../../parsers/sorted'
import { missingLines } from '../../checks/check'
import { checkFunction } from '../../checks/run-checks'
import { registerLabel } from '../../isa/registers'
import type { DiffLine, DiffRow, DiffSide, FunctionDiff } from '../../model/diff'
import type { Finding } from '../../model/findings'
import { counted, listed, listingOffset } from '../../model/format'
import type { CodeFunction } from '../../workspace/code/catalog'
import { codeHash, type Sha256 } from '../../workspace/code/listing-match'
import { ptxFor } from '../../workspace/code/ptx-sources'
import type { Workspace } from '../../workspace/workspace'
import { Alignment, type Keys, type Pair } from './align'
import { deepen, numbering, type ReadRegister, type Shape, shapesOf } from './shapes'

function headlineOf(rows: readonly DiffRow[], isIdentical: boolean): string {
  const tally = (['changed', 'added', 'removed', 'moved'] as const)
    .map((status) => ({
      status,
      count: rows.filter((row) => row.status === status && (status !== 'moved' || row.bad)).length,
    }))
    .filter(({ count }) => count > 0)
    .map(({ status, count }, nth) =>
      nth === 0 ? `${counted(count, 'instruction')} ${status}` : counted(count, status, status),
    )
  if (tally.length > 0) return listed(tally)
  return isIdentical
    ? 'The machine code is the same'
    : 'The same instructions; only register names, scheduling or bits that the text does not show differ'
}

/** The findings that the other side lacks: it has none of the same rule on a corresponding instruction. */
function ownFindings(findings: Finding[], others: Finding[], counterparts: ReadonlyMap<string, string>): Finding[] {
  return findings.filter(
    ({ rule, offsets }) =>
      !others.some(
        (other) =>
          other.rule === rule && offsets.some((offset) => other.offsets.includes(counterparts.get(offset) ?? '')),
      ),
  )
}

export async function diffFunctions(
  workspace: Workspace,
  good: CodeFunction,
  bad: CodeFunction,
  sha256: Sha256,
): Promise<FunctionDiff> {
  const loaded = await workspace.loader.loadAndKeep([good, bad])
  const missing = loaded.find(({ textFrom }) => textFrom === null)?.missing
  if (missing) throw new InputError('unsupported', `there is no instruction text to compare: ${missing.message}`)
  const [goodCode, badCode] = [loaded[0]!.sass, loaded[1]!.sass]
  const rows = diffRows(goodCode, badCode)

  const findingsOf = (fn: CodeFunction, sass: SassFunction): Finding[] =>
    checkFunction(sass, { place: () => workspace.placeOf(fn), ptx: ptxFor(workspace, fn) }).findings
  const findings = { good: findingsOf(good, goodCode), bad: findingsOf(bad, badCode) }
  function side(own: 'good' | 'bad', other: 'good' | 'bad', fn: CodeFunction, sass: SassFunction): DiffSide {
    const counterparts = new Map(
      rows.flatMap((row) => (row.good && row.bad ? [[row[own]!.offset, row[other]!.offset]] : [])),
    )
    return {
      ...workspace.placeOf(fn),
      ptxas: sass.ptxas,
      codeHash: codeHash(fn, sha256),
      instructions: rows.filter((row) => row[own]).length,
      ownFindings: ownFindings(findings[own], findings[other], counterparts),
    }
  }
  const sides = { good: side('good', 'bad', good, goodCode), bad: side('bad', 'good', bad, badCode) }
  const gaps = Object.entries({ good: goodCode, bad: badCode }).flatMap(([name, sass]) => {
    const lacking = missingLines(sass)
    return lacking ? `the ${name} listing lacks ${lacking}` : []
  })
  return {
    ...sides,
    headline: [headlineOf(rows, sides.good.codeHash === sides.bad.codeHash), ...gaps].join('; '),
    rows,
  }
}

/** How many levels of an instruction's data-flow inputs go into the most exact keys. */
const DEPTH = 8
const MOST_ROUNDS = 6
const MOST_REASONS = 2

/**
 * Makes keys from each instruction's text and from those producers of its operands that are already paired. Two
 * instructions can then match even if another of their operands has changed.
 */
function keysByPairedSources(good: Shape[], bad: Shape[], pairs: Pair[], numberOf: (text: string) => number): Keys {
  function keysOf(shapes: Shape[], side: 0 | 1): number[] {
    const pairOf = new Map(pairs.map((pair) => [pair[side], pair[1]]))
    return shapes.map(({ text, sources }, index) => {
      const origins = sources.map(({ writers }) =>
        writers
          .flatMap((writer) => pairOf.get(writer.index) ?? [])
          .sort(ascending)
          .join('|'),
      )
      const canPair = !pairOf.has(index) && origins.some(Boolean)
      return canPair ? numberOf(`${text} from ${origins.join()}`) : -1 - side
    })
  }
  return { good: keysOf(good, 0), bad: keysOf(bad, 1) }
}

function alignShapes(good: Shape[], bad: Shape[]): Alignment {
  const numberOf = numbering()
  const keysBy = (key: (shape: Shape) => string): Keys => ({
    good: good.map((shape) => numberOf(key(shape))),
    bad: bad.map((shape) => numberOf(key(shape))),
  })
  const levels = [keysBy(({ text }) => text)]
  for (let depth = 0; depth < DEPTH; depth++)
    levels.push({ good: deepen(good, levels[depth]!.good, numberOf), bad: deepen(bad, levels[depth]!.bad, numberOf) })
  const alignment = new Alignment()
  for (const depth of [DEPTH, 4, 2, 1]) {
    alignment.extend(levels[depth]!)
    for (let round = 0; round < MOST_ROUNDS; round++)
      if (!alignment.extend(keysByPairedSources(good, bad, alignment.pairs, numberOf))) break
  }
  alignment.extendInOrder(levels[0]!)
  alignment.extendInOrder(keysBy(({ instruction }) => instruction.opcode))
  return alignment
}

const placeText = (shapes: Shape[], index: number): string => listingOffset(hex(shapes[index]?.instruction.offset ?? 0))

function sourceText(shapes: Shape[], { register, writers, mayBeUnwritten }: ReadRegister): string {
  const name = registerLabel(register)
  if (writers.length === 0) return `${name} is never written`
  const places = writers.slice(0, 3).map(({ index }) => placeText(shapes, index))
  const more = writers.length > 3 ? ['elsewhere'] : []
  return `${name} comes from ${listed([...places, ...more])}${mayBeUnwritten ? ', or is never written' : ''}`
}

/**
 * Makes a function that compares two instructions of equal shape. It gives the reason why their operands' producers or
 * their branch targets do not correspond under the alignment, or null if they do.
 */
function comparer(good: Shape[], bad: Shape[], ordered: Pair[], moved: Pair[]): (pair: Pair) => string | null {
  const inBad = new Map([...ordered, ...moved])
  const paired = new Set(inBad.values())
  // If an operand comes from an instruction that exists in only one build, the diff already shows that instruction. Its
  // uses are not flagged as well.
  const originOf = (
    shapes: Shape[],
    source: ReadRegister,
    byValue: boolean,
    translate: (index: number) => number | undefined,
  ): string => {
    const writers = source.writers.map(({ index, result }) => {
      const { isConstant, text } = shapes[index]!
      return `${byValue && isConstant ? text : (translate(index) ?? 'unpaired')}.${result}`
    })
    return `${[...new Set(writers)].sort().join()} ${source.mayBeUnwritten}`
  }
  // A branch target is compared by the first aligned instruction at or after it.
  const landing = (side: 0 | 1): ((index: number) => number) => {
    const indices = ordered.map((pair) => pair[side])
    return (index) => lastAtOrBefore(indices, index - 1, (each) => each)
  }
  const [goodLanding, badLanding] = [landing(0), landing(1)]

  return ([goodIndex, badIndex]) => {
    const [before, after] = [good[goodIndex]!, bad[badIndex]!]
    const reasons = after.sources.flatMap((source, nth) => {
      const other = before.sources[nth]
      if (!other || other.isOutOfSight || source.isOutOfSight) return []
      const isSame = [false, true].some(
        (byValue) =>
          originOf(good, other, byValue, (index) => inBad.get(index)) ===
          originOf(bad, source, byValue, (index) => (paired.has(index) ? index : undefined)),
      )
      return isSame ? [] : [`${sourceText(bad, source)} (good: ${sourceText(good, other)})`]
    })
    if (before.targets.map(goodLanding).join() !== after.targets.map(badLanding).join())
      reasons.push('it goes to another place')
    return [...new Set(reasons)].slice(0, MOST_REASONS).join('; ') || null
  }
}

export function diffRows(goodCode: SassFunction, badCode: SassFunction): DiffRow[] {
  const seesHidden = goodCode.code !== null && badCode.code !== null
  const [good, bad] = [shapesOf(goodCode, seesHidden), shapesOf(badCode, seesHidden)]
  const { ordered, moved } = alignShapes(good, bad)
  const differenceOf = comparer(good, bad, ordered, moved)
  const movedTo = new Map(moved)
  const movedFrom = new Map(moved.map(([from, to]) => [to, from]))
  const line = ({ instruction }: Shape): DiffLine => ({ offset: hex(instruction.offset), text: instruction.text })

  const rows: DiffRow[] = []
  let [atGood, atBad] = [0, 0]
  for (const pair of [...ordered, [good.length, bad.length] satisfies Pair]) {
    for (; atGood < pair[0]; atGood++) {
      const to = movedTo.get(atGood)
      const isMoved = to !== undefined && differenceOf([atGood, to]) === null
      const reason = isMoved ? `moved to ${placeText(bad, to)}` : null
      rows.push({ status: isMoved ? 'moved' : 'removed', good: line(good[atGood]!), bad: null, reason })
    }
    for (; atBad < pair[1]; atBad++) {
      const from = movedFrom.get(atBad)
      const difference = from === undefined ? null : differenceOf([from, atBad])
      const isMoved = from !== undefined && difference === null
      const reason = isMoved ? `moved from ${placeText(good, from)}` : difference
      rows.push({ status: isMoved ? 'moved' : 'added', good: null, bad: line(bad[atBad]!), reason })
    }
    const [before, after] = [good[atGood++], bad[atBad++]]
    if (!before || !after) break
    const reason = before.text === after.text ? differenceOf(pair) : null
    const isSame = before.text === after.text && reason === null
    rows.push({ status: isSame ? 'same' : 'changed', good: line(before), bad: line(after), reason })
  }
  return rows
}
