import { remember } from '../lazy'
import type { PtxFunction, PtxInstruction } from './ptx'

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
  const assignments = new Map<string, PtxInstruction[]>()
  for (const instruction of fn.instructions) {
    const [destination = '['] = instruction.operands
    if (destination.startsWith('[')) continue
    for (const name of destination.match(/[\w$%]+/g) ?? []) remember(assignments, name, () => []).push(instruction)
  }
  const traced = new Map<string, PolicySource[]>()
  return {
    created: fn.instructions.filter(({ opcode }) => opcode.startsWith('createpolicy.')).map(createdPolicy),
    accesses: fn.instructions
      .filter(({ opcode }) => opcode.includes('.L2::cache_hint'))
      .map((instruction) => {
        const policy = instruction.operands.at(-1) ?? ''
        const sources = (): PolicySource[] => trace(policy, instruction, fn, assignments)
        return { instruction, sources: policy.startsWith('%') ? remember(traced, policy, sources) : sources() }
      }),
  }
}

/** Follows moves and selections back. It ignores control flow, so it may find more sources than can arrive. */
function trace(
  operand: string,
  user: PtxInstruction,
  fn: PtxFunction,
  assignments: Map<string, PtxInstruction[]>,
): PolicySource[] {
  const sources: PolicySource[] = []
  const names = new Set([operand])
  for (const name of names) {
    const value = integerLiteral(name)
    if (value !== null) {
      sources.push({ kind: 'literal', value })
      continue
    }
    const all = assignments.get(name) ?? []
    // Inline assembly declares the same plain name in block after block, and means the nearest.
    const reaching = name.startsWith('%') ? all : all.filter(({ line }) => line <= user.line).slice(-1)
    if (reaching.length === 0) sources.push({ kind: 'computed' })
    for (const assignment of reaching) {
      const { opcode, operands } = assignment
      const index = opcode.startsWith('ld.param')
        ? fn.parameters.findIndex(({ name }) => name === /[\w$%]+/.exec(operands[1] ?? '')?.[0])
        : -1
      if (opcode.startsWith('createpolicy.')) sources.push(createdPolicy(assignment))
      else if (/^(?:mov|selp)\.[bus]64$/.test(opcode)) for (const from of operands.slice(1, 3)) names.add(from)
      else sources.push(index >= 0 ? { kind: 'parameter', index } : { kind: 'computed' })
    }
  }
  return sources
}

function createdPolicy({ opcode, operands, line }: PtxInstruction): CreatedPolicy & { line: number } {
  const kind = opcode.includes('.cvt') ? 'cvt' : opcode.includes('.range') ? 'range' : 'fractional'
  const [primary = null, secondary = null] = opcode.match(/evict_[a-z]+/g) ?? []
  return { kind, line, primary, secondary, fraction: kind === 'fractional' ? floatLiteral(operands[1] ?? '1') : null }
}

function integerLiteral(text: string): bigint | null {
  const [, minus, digits] = /^(-?)(0x[\da-f]{1,16}|0|[1-9]\d{0,19})U?$/i.exec(text) ?? []
  return digits === undefined ? null : BigInt.asUintN(64, minus ? -BigInt(digits) : BigInt(digits))
}

function floatLiteral(text: string): number | null {
  if (!/^(?:0f[\da-f]{8}|0d[\da-f]{16})$/i.test(text)) return Number.isNaN(Number(text)) ? null : Number(text)
  const view = new DataView(new ArrayBuffer(8))
  view.setBigUint64(0, BigInt(`0x${text.slice(2)}`), true)
  return text.length === 10 ? view.getFloat32(0, true) : view.getFloat64(0, true)
}
