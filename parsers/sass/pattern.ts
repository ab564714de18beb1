import { cachedByText, remember } from '../lazy'
import type { Operand, Pattern, RegisterOperand } from './model'

/** Text from an input can have any number of patterns, so the tree is started afresh when it has grown to this many. */
const MOST_PATTERNS = 200_000
let patternCount = 0

/** Patterns form a tree, in which each is reached from its mnemonic by one step for each operand. */
export class PatternNode implements Pattern {
  private longer: Map<Operand, PatternNode> | null = null
  private listed: Operand[] | null = null

  constructor(
    readonly opcode: string,
    readonly modifiers: readonly string[],
    /** The pattern without its last operand, and that operand. Null for a bare mnemonic. */
    private readonly last: { before: PatternNode; blank: Operand } | null,
  ) {
    patternCount++
  }

  /**
   * Patterns form a trie with one node for each operand. The list is built on first use, because most nodes are only
   * prefixes of a pattern and never need it.
   */
  get operands(): readonly Operand[] {
    if (this.listed) return this.listed
    const operands: Operand[] = []
    for (let step = this.last; step; step = step.before.last) operands.push(step.blank)
    return (this.listed = operands.reverse())
  }

  /** `blank` must come from `blankOf`. */
  followedBy(blank: Operand): PatternNode {
    let next = (this.longer ??= new Map<Operand, PatternNode>()).get(blank)
    if (!next) this.longer.set(blank, (next = new PatternNode(this.opcode, this.modifiers, { before: this, blank })))
    return next
  }
}

function newRoot(mnemonic: string): PatternNode {
  const [opcode = '', ...modifiers] = mnemonic.split('.')
  return new PatternNode(opcode, modifiers, null)
}

let rootOf = cachedByText(newRoot)

/** The pattern of an instruction with no operands, such as `LDG.E.64`. */
export function patternOfMnemonic(mnemonic: string): PatternNode {
  if (patternCount > MOST_PATTERNS) [rootOf, patternCount] = [cachedByText(newRoot), 0]
  return rootOf(mnemonic)
}

const ANY_INTEGER: Operand = { kind: 'integer', value: 0n }
const ANY_FLOAT: Operand = { kind: 'float', value: 0 }
const ANY_SYMBOL: Operand = { kind: 'symbol', name: '' }
const blanks = new WeakMap<Operand, Operand>()
const sharedBlank = cachedByText((json) => JSON.parse(json) as Operand)

/** An operand with its numbers left out. Operands that differ only in their numbers give the same object. */
export function blankOf(operand: Operand): Operand {
  if (operand.kind === 'integer') return ANY_INTEGER
  if (operand.kind === 'float') return ANY_FLOAT
  if (operand.kind === 'symbol') return ANY_SYMBOL
  return remember(blanks, operand, () => sharedBlank(JSON.stringify(withoutNumbers(operand))))
}

const unnumbered = (register: RegisterOperand): RegisterOperand => ({ ...register, index: 0 })

function withoutNumbers(operand: Operand): Operand {
  if (operand.kind === 'register') return unnumbered(operand)
  if (!('registers' in operand)) return operand
  const terms = { registers: operand.registers.map(unnumbered), displacement: 0 }
  if (operand.kind === 'handle') return { ...operand, ...terms }
  if (operand.kind === 'memory')
    return { ...operand, ...terms, descriptor: operand.descriptor && unnumbered(operand.descriptor) }
  const { bank } = operand
  return { ...operand, ...terms, bank: typeof bank === 'number' ? 0 : bank && unnumbered(bank) }
}
