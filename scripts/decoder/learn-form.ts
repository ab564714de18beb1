import { widthOf } from '../../parsers/sass/decoder/fields'
import type { Form } from '../../parsers/sass/decoder/table'
import { Random } from '../random'
import type { Draft, Layout, Variable } from './layout'
import type { Oracle } from './oracle'
import { caseOf, partText, readBits } from './parts'
import { outlineOf, splitIntoParts, templateOf } from './spelling'
import { tabulate } from './tabulate'
import { notableValues, Trials } from './trials'
import { ALL_BITS, bit, plainStall, range } from './words'

const MOST_ROUNDS = 12
const MISTAKES_PER_ROUND = 8
const COMPILED_TRIALS = 400

/** The text that a form gives a word, or null if it does not know the word. */
export function textBy(form: Form, word: bigint): string | null {
  const plain = plainStall(word)
  if ((plain & BigInt(`0x${form.mask}`)) !== BigInt(`0x${form.match}`)) return null
  const texts = [...form.checks, ...form.parts].map((part) => partText(plain, part))
  return texts.includes(null) ? null : texts.join('')
}

/**
 * Fills in a layout's tables and tests them against nvdisasm, repeatedly. Each mistake reveals another input that a
 * part depends on. Returns the form once it makes no mistakes, or else a description of the last mistake.
 */
export async function learnForm(
  oracle: Oracle,
  layout: Layout,
  relatives: readonly bigint[],
  largestTable: number,
): Promise<Form | string> {
  const mask = layout.variables.reduce((fixed, variable) => fixed & ~variable.mask, ALL_BITS)
  const match = layout.base & mask
  const compiled = relatives.filter((word) => (word & mask) === match)
  const random = new Random(layout.base)
  const trials = new Trials(layout, random)
  let lastMistake = ''
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const tables = await Promise.all(
      [...layout.parts, ...layout.checks].map((draft, slot) =>
        tabulate(oracle, layout, draft, slot < layout.parts.length ? slot : null, relatives, largestTable),
      ),
    )
    const parts = tables.map(({ part }) => part)
    const checks = parts.splice(layout.parts.length)
    const form = { mask: mask.toString(16), match: match.toString(16), parts, checks }

    let mistakes = await mistakesOf(oracle, form, [
      ...trials.quick(tables),
      ...random.sample(compiled, COMPILED_TRIALS),
    ])
    if (mistakes.length === 0) mistakes = await mistakesOf(oracle, form, trials.thorough(tables))
    if (mistakes.length === 0) return form
    lastMistake = mistakes[0]!.description
    await Promise.all(random.sample(mistakes, MISTAKES_PER_ROUND).map(({ word }) => explain(oracle, layout, word)))
  }
  return lastMistake
}

async function mistakesOf(
  oracle: Oracle,
  form: Form,
  words: bigint[],
): Promise<{ word: bigint; description: string }[]> {
  const answers = await oracle.ask(words)
  return words.flatMap((word, index) => {
    const text = textBy(form, word)
    if (text === null || text === answers[index]) return []
    return { word: plainStall(word), description: `${word.toString(16)} is "${answers[index]}", not "${text}"` }
  })
}

/**
 * Finds out why a word was decoded wrongly. Each variable in turn is reset to its value in the base word, and those
 * that make a difference become inputs of the affected part or check.
 */
async function explain(oracle: Oracle, layout: Layout, word: bigint): Promise<void> {
  const { base, parts, checks, outline } = layout
  const differing = layout.variables.filter(({ mask }) => (word ^ base) & mask)
  const templatesWithout = async (variables: Variable[]): Promise<string[] | null> => {
    const restored = variables.reduce((rest, { mask }) => (rest & ~mask) | (base & mask), word)
    const texts = splitIntoParts((await oracle.ask([restored]))[0]!)
    return outlineOf(texts) === outline
      ? texts.map((text, slot) => templateOf(text, restored, parts[slot]!.fields))
      : null
  }
  const [own, ...others] = await Promise.all([[], ...differing.map((variable) => [variable])].map(templatesWithout))
  const dependOn = (draft: Draft, variable: Variable): void => {
    draft.inputs.add(variable)
    tellApart(variable, readBits(word, variable.bits), readBits(base, variable.bits))
  }

  if (own) {
    const blame = (variables: Variable[], templates: string[] | null | undefined): void => {
      for (const [slot, draft] of parts.entries())
        if (templates && templates[slot] !== own[slot]) for (const variable of variables) dependOn(draft, variable)
    }
    differing.forEach((variable, index) => blame([variable], others[index]))
    // Bits that give an illegal word when they are reset one at a time are also tried together.
    const bound = differing.filter(({ field }, index) => !field && !others[index])
    if (bound.length > 1 && bound.length <= 3) blame(bound, await templatesWithout(bound))
    return
  }
  const culprits = differing.filter((_, index) => others[index])
  if (culprits.length === 0) return
  const fits = ({ inputs }: Draft): boolean =>
    culprits.some((variable) => inputs.has(variable)) && new Set([...inputs, ...culprits]).size <= 8
  if (!checks.some(fits)) checks.push({ fields: [], inputs: new Set(culprits) })
  const check = checks.find(fits) ?? checks.at(-1)!
  for (const variable of culprits) dependOn(check, variable)
}

/**
 * Refines a field's selector so that two values fall into different cases, if one of them is in `notableValues` or
 * their signs differ.
 */
function tellApart(variable: Variable, value: bigint, usual: bigint): void {
  const selector = variable.field?.selector
  if (!selector || caseOf(value, selector) !== caseOf(usual, selector)) return
  const width = widthOf(variable.bits)
  const signsDiffer = (value ^ usual) >> BigInt(width - 1) !== 0n
  const notable = notableValues(variable)
  const odd = [value, usual].find((each) => notable.includes(each))
  const powers = range(0, width).map(bit)
  if (odd === undefined) selector.bySign ||= signsDiffer
  else {
    // If one power of two is printed differently, each of the others may be too.
    const added = width > 4 && powers.includes(odd) ? powers : [odd]
    selector.special = [...new Set([...selector.special, ...added.map((each) => each.toString(16))])].sort()
  }
}
