import { remember } from '../../parsers/lazy'
import { Decoder } from '../../parsers/sass/decoder/decoder'
import type { Form, TableIndex } from '../../parsers/sass/decoder/table'
import { Random } from '../random'
import { lackingOperandKinds, lackingWords } from './lacking-words'
import { findLayout, MODIFIER_BITS, withOrdinaryValues, withoutLeftovers } from './layout'
import { learnForm, textBy } from './learn-form'
import type { Oracle } from './oracle'
import { maskOf } from './parts'
import { sweepSeeds } from './seeds'
import { isMeaningless, MNEMONIC, outlineOf, splitIntoParts } from './spelling'
import { keyOfOpcode, OPERATION_MASK, toBits } from './words'

const MOST_TRIES_PER_GROUP = 8
const COMPLETING_ROUNDS = 2
const MOST_STARTS_PER_GROUP = 3
/** The most entries in one part's table, not counting the entries for compiled words. */
const LARGEST_TABLE = 1024
/** The bit fields in which a memory instruction may encode a descriptor register that nvdisasm does not print. */
const DESCRIPTOR_FIELDS = [maskOf([[32, 6]]), maskOf([[64, 6]])]
const MODIFIER_MASK = maskOf(toBits(MODIFIER_BITS))

interface Seed {
  word: bigint
  text: string
}

/** Seeds with the same opcode field and outline. */
interface Group {
  key: number
  /**
   * Where the seeds come from. `compiled` seeds are from real code. `explored` seeds are made up, and have a new
   * outline. `completing` seeds are made up, and are words near known forms that those forms do not decode.
   */
  origin: 'compiled' | 'explored' | 'completing'
  seeds: Seed[]
  forms: Form[]
  /** The word that each form was learnt from. */
  bases: bigint[]
}

export class TableLearner {
  private readonly groups: Group[] = []
  private readonly shapes = new Set<string>()
  /**
   * The compiled words, keyed by operation regardless of their kinds of operand. They show which combinations of
   * modifiers to tabulate, and serve as test cases.
   */
  private readonly relatives = new Map<number, bigint[]>()

  constructor(
    private readonly oracle: Oracle,
    private readonly warn: (message: string) => void,
  ) {}

  /**
   * Learns in four stages: the compiled forms; the forms one bit away from those, and all other opcodes; further forms
   * with 64-bit addresses; and finally nearby legal words that the table still lacks.
   */
  async learn(compiled: readonly bigint[]): Promise<void> {
    for (const word of compiled) remember(this.relatives, keyOfOpcode(word) & OPERATION_MASK, () => []).push(word)
    const near = await this.learnGroups(await this.newGroups(compiled, 'compiled'))
    const swept = sweepSeeds(this.groups.map(({ seeds }) => seeds[0]!.word))
    const far = await this.learnGroups(await this.newGroups([...near, ...swept], 'explored'))
    const groups = await this.newGroups(far, 'explored')
    await this.learnGroups(groups.filter(({ seeds }) => seeds[0]!.text.includes('.64')))
    let fresh = [...this.groups]
    for (let round = 0; round < COMPLETING_ROUNDS; round++) {
      const emitted = fresh.filter(({ key }) => this.relatives.has(key & OPERATION_MASK))
      const starts = emitted.flatMap(({ bases, seeds }) => [...bases, ...distinctSeeds(seeds)])
      const decoder = new Decoder(new TextEncoder().encode(this.serialise({ nvdisasm: '', learntFrom: {} })))
      const compiledStarts = emitted
        .filter(({ origin }) => origin === 'compiled')
        .flatMap(({ seeds }) => distinctSeeds(seeds))
      const lacking = await Promise.all([
        lackingWords(this.oracle, decoder, starts),
        lackingOperandKinds(this.oracle, decoder, compiledStarts),
      ])
      fresh = await this.newGroups(lacking.flat(), 'completing')
      await this.learnGroups(fresh)
    }
  }

  /** The table's text. Parts that several forms share are written once. */
  serialise(sources: Omit<TableIndex, 'opcodes'>): string {
    const lines = new Map<string, number>()
    const lineOf = (value: unknown): number => remember(lines, JSON.stringify(value), () => lines.size + 1)
    const byKey = new Map<number, Form<number>[]>()
    for (const { key, forms } of this.groups)
      for (const form of forms)
        remember(byKey, key, () => []).push({ ...form, parts: form.parts.map(lineOf), checks: form.checks.map(lineOf) })
    const index: TableIndex = { ...sources, opcodes: {} }
    for (const [key, forms] of byKey) index.opcodes[key] = lineOf(forms)
    return [JSON.stringify(index), ...lines.keys()].join('\n')
  }

  formCount(): number {
    return this.groups.reduce((count, { forms }) => count + forms.length, 0)
  }

  /**
   * Groups the legal words by opcode and outline. An `explored` word starts a group only if its outline, or its use of
   * `+UR` in an address, is new.
   */
  private async newGroups(words: readonly bigint[], origin: Group['origin']): Promise<Group[]> {
    const added = new Map<string, Group>()
    const texts = await this.oracle.ask(words)
    words.forEach((word, index) => {
      const text = texts[index]!
      const parts = splitIntoParts(text)
      if (parts.length === 0 || isMeaningless(text)) return
      const key = keyOfOpcode(word)
      const name = `${key} ${outlineOf(parts)}`
      const shape = `${name} ${text.includes('+UR')}`
      if (origin === 'explored' && this.shapes.has(shape)) return
      this.shapes.add(shape)
      const group = remember(added, origin === 'explored' ? shape : name, () => ({
        key,
        origin,
        seeds: [],
        forms: [],
        bases: [],
      }))
      group.seeds.push({ word, text })
    })
    this.groups.push(...added.values())
    return [...added.values()]
  }

  /**
   * Learns the forms of each group, and returns their neighbours: the legal words one bit away that they do not cover.
   */
  private async learnGroups(groups: Group[]): Promise<bigint[]> {
    return (await Promise.all(groups.map((group) => this.learnGroup(group)))).flat()
  }

  private async learnGroup({ key, origin, seeds, forms, bases: learntFrom }: Group): Promise<bigint[]> {
    const { oracle } = this
    const relatives = [
      ...(this.relatives.get(key & OPERATION_MASK) ?? []),
      ...(origin === 'completing' ? seeds.map(({ word }) => word) : []),
    ]
    const mayVary = origin === 'compiled' ? variedBits(seeds) : doubtfulBits(seeds[0]!)
    const neighbours: bigint[] = []
    let waiting = seeds
    for (let tries = 0; waiting.length > 0 && tries < MOST_TRIES_PER_GROUP; tries++) {
      const { word: seed, text } = waiting[0]!
      const ordinary = await withOrdinaryValues(oracle, seed)
      // The form that is learned from the ordinary values may not cover the seed itself. The unchanged seed is then
      // used as a second base.
      const bases = origin === 'explored' ? [await withoutLeftovers(oracle, ordinary)] : new Set([ordinary, seed])
      for (const base of bases) {
        const layout = await findLayout(oracle, base, mayVary)
        neighbours.push(...layout.neighbours)
        const form = await learnForm(oracle, layout, relatives, LARGEST_TABLE)
        if (typeof form === 'string') {
          this.warn(`No form for the ${origin} ${text}: ${form}`)
          tries += MOST_TRIES_PER_GROUP / 2
          break
        }
        const rest = waiting.filter(({ word }) => textBy(form, word) === null)
        if (rest.length < waiting.length || origin === 'explored') {
          forms.push(form)
          learntFrom.push(base)
        }
        waiting = rest
        if (waiting[0]?.word !== seed) break
      }
      waiting = waiting.filter(({ word }) => word !== seed)
    }
    if (waiting.length > 0) this.warn(`${waiting.length} seeds are left, such as ${waiting[0]!.text}`)
    return neighbours
  }
}

/** Picks a few seeds with different mnemonics, since a modifier may be legal only together with another. */
function distinctSeeds(seeds: Seed[]): bigint[] {
  const byMnemonic = new Map(seeds.map(({ word, text }) => [splitIntoParts(text)[MNEMONIC], word]))
  return new Random(seeds[0]!.word).sample([...byMnemonic.values()], MOST_STARTS_PER_GROUP)
}

/**
 * Gives the bits that differ between seeds with the same mnemonic. If any bit of a descriptor field varies, the whole
 * field is included.
 */
function variedBits(seeds: Seed[]): bigint {
  const first = new Map<string, bigint>()
  const varied = seeds.reduce(
    (bits, { word, text }) => bits | (word ^ remember(first, splitIntoParts(text)[MNEMONIC]!, () => word)),
    0n,
  )
  return DESCRIPTOR_FIELDS.reduce((bits, field) => (bits & field ? bits | field : bits), varied)
}

/**
 * For a word that no compiler gave, the bits that a compiler may set differently even if they do not change the text.
 */
function doubtfulBits({ word, text }: Seed): bigint {
  return (text.includes('.64') ? DESCRIPTOR_FIELDS : []).reduce((bits, field) => bits | field, word & MODIFIER_MASK)
}
