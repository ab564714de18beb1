import { remember } from '../lazy'
import type { PtxFunction, PtxInstruction, PtxOperand } from './model'
import { namesIn } from './operands'

export interface CreatedPolicy {
  kind: 'fractional' | 'range' | 'cvt'
  /** Such as `evict_first`; null for `cvt`. */
  primary: string | null
  secondary: string | null
  /** Null unless it is `fractional` with a literal fraction. */
  fraction: number | null
}

/** Where the policy of a hinted access comes from. */
export type PolicySource =
  | (CreatedPolicy & { line: number })
  | { kind: 'literal'; value: bigint }
  | { kind: 'parameter'; index: number }
  | { kind: 'computed' }

export interface HintedAccess {
  instruction: PtxInstruction
  /** Several if the register is assigned in several places. */
  sources: PolicySource[]
}

export interface CacheHints {
  /** Every `createpolicy`, used or not. */
  created: (CreatedPolicy & { line: number })[]
  accesses: HintedAccess[]
}

export function readCacheHints(fn: PtxFunction): CacheHints {
  const { instructions } = fn.body()
  const assignments = new Map<string, PtxInstruction[]>()
  for (const instruction of instructions) {
    const [destination] = instruction.operands
    if (destination?.kind === 'address') continue
    for (const name of namesIn(destination)) remember(assignments, name, () => []).push(instruction)
  }
  const traced = new Map<string, PolicySource[]>()
  return {
    created: instructions.filter(({ opcode }) => opcode.startsWith('createpolicy.')).map(createdPolicy),
    accesses: instructions
      .filter(({ opcode }) => opcode.includes('.L2::cache_hint'))
      .map((instruction) => {
        const policy = instruction.operands.at(-1)
        const [name = ''] = namesIn(policy)
        const sources = (): PolicySource[] => trace(policy, instruction, fn, assignments)
        return { instruction, sources: name.startsWith('%') ? remember(traced, name, sources) : sources() }
      }),
  }
}

/**
 * Traces a cache-policy operand back through `mov` and `selp`. It ignores control flow, so it may list sources that
 * cannot reach the access.
 */
function trace(
  operand: PtxOperand | undefined,
  user: PtxInstruction,
  fn: PtxFunction,
  assignments: Map<string, PtxInstruction[]>,
): PolicySource[] {
  const sources: PolicySource[] = []
  const keyOf = (each: PtxOperand | undefined): string | bigint =>
    each?.kind === 'integer' ? BigInt.asUintN(64, each.value) : (namesIn(each)[0] ?? '')
  const names = new Set([keyOf(operand)])
  for (const name of names) {
    if (typeof name === 'bigint') {
      sources.push({ kind: 'literal', value: name })
      continue
    }
    const all = assignments.get(name) ?? []
    // Inline assembly declares the same name, without a `%`, in many separate scopes. For such a name, only the nearest
    // earlier assignment counts.
    const reaching = name.startsWith('%') ? all : all.filter(({ line }) => line <= user.line).slice(-1)
    if (reaching.length === 0) sources.push({ kind: 'computed' })
    for (const assignment of reaching) {
      const { opcode, operands } = assignment
      const index = opcode.startsWith('ld.param')
        ? fn.parameters.findIndex(({ name }) => name === namesIn(operands[1])[0])
        : -1
      if (opcode.startsWith('createpolicy.')) sources.push(createdPolicy(assignment))
      else if (/^(?:mov|selp)\.[bus]64$/.test(opcode)) for (const from of operands.slice(1, 3)) names.add(keyOf(from))
      else sources.push(index >= 0 ? { kind: 'parameter', index } : { kind: 'computed' })
    }
  }
  return sources
}

function createdPolicy({ opcode, operands, line }: PtxInstruction): CreatedPolicy & { line: number } {
  const kind = opcode.includes('.cvt') ? 'cvt' : opcode.includes('.range') ? 'range' : 'fractional'
  const [primary = null, secondary = null] = opcode.match(/evict_[a-z]+/g) ?? []
  const [, given = { value: 1 }] = operands
  const fraction = kind === 'fractional' && 'value' in given ? Number(given.value) : null
  return { kind, line, primary, secondary, fraction }
}
