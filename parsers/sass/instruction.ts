import { hex } from '../bytes/hex'
import { remember } from '../lazy'
import { lastAtOrBefore } from '../sorted'
import { type Instruction, type Operand, type SassFunction, UNDECODED } from './model'
import { parseOperand } from './operand'

const STATEMENT = /^(?:@(!?U?P[\dT])\s+)?([A-Z][A-Z\d_]*(?:\.\w+)*)(?:\s+(.*))?$/

/** Opcodes whose last operand, when it is a number or a label, is an address in the code. */
const NAMES_CODE_ADDRESS = new Set(
  'BRA BSSY CALL RET LEPC ULEPC WARPSYNC SSY PBK PCNT PRET CAL PEXIT'.split(' '), // the last six are pre-Volta
)

const mnemonics = new Map<string, { opcode: string; modifiers: readonly string[] }>()

/** Parses one statement, such as `@P0 LDG.E R6, desc[UR4][R6.64]`. Null if the text has another shape. */
export function parseInstruction(statement: string, offset: number): Instruction | null {
  const match = STATEMENT.exec(statement)
  if (!match) return null
  const [, guard, mnemonic = '', rest = ''] = match
  const { opcode, modifiers } = mnemonics.get(mnemonic) ?? learnMnemonic(mnemonic)
  const operands: Operand[] = []
  const spelled = splitOperands(rest, operands)
  const predicate = guard ? parseOperand(guard) : null
  if ((predicate && predicate.kind !== 'register') || operands.some(isGarbledRegister)) return null
  return {
    offset,
    text: `${guard ? `@${guard} ` : ''}${mnemonic}${spelled && ` ${spelled}`}`,
    guard: predicate,
    opcode,
    modifiers,
    operands,
    targets: null,
  }
}

/** Such as `R300` or `[R2.64+`. Read without it, the instruction would seem to use other registers than it does. */
function isGarbledRegister(operand: Operand): boolean {
  // nvdisasm itself prints ??? for a reserved value.
  return operand.kind === 'word' && /(?:^|[[+!|~-])U?[RP]\d/.test(operand.text) && !operand.text.includes('???')
}

function learnMnemonic(text: string): Pick<Instruction, 'opcode' | 'modifiers'> {
  // A substring can keep its whole listing alive, so the map gets a copy.
  const copy = text.split('').join('')
  const [opcode = '', ...modifiers] = copy.split('.')
  return remember(mnemonics, copy, () => ({ opcode, modifiers }))
}

export function undecodedInstruction(offset: number): Instruction {
  return { offset, text: UNDECODED, guard: null, opcode: UNDECODED, modifiers: [], operands: [], targets: null }
}

/** Splits at commas and spaces outside brackets, and returns the operands with nvdisasm's spacing. */
function splitOperands(text: string, operands: Operand[]): string {
  let spelled = ''
  let separator = ''
  let depth = 0
  let start = 0
  for (let at = 0; at <= text.length; at++) {
    const character = text[at]
    if (character === '[' || character === '(' || character === '{') depth++
    else if (character === ']' || character === ')' || character === '}') depth--
    else if (
      character === undefined ||
      (depth === 0 && (character === ',' || character === ' ' || character === '\t'))
    ) {
      // nvdisasm sometimes prints `c[0x0] [0x160]`.
      if (
        character === ' ' &&
        text[at - 1] === ']' &&
        text[at + 1] === '[' &&
        /^[-|~]*cx?\[[^[]*$/.test(text.slice(start, at))
      )
        continue
      if (at > start) {
        const token = text.slice(start, at)
        operands.push(parseOperand(token))
        spelled += separator + token
        separator = ' '
      }
      if (character === ',') separator = ', '
      start = at + 1
    }
  }
  return spelled
}

/** The operand that is an address in the code, if the instruction has one. */
export function codeAddressOperand({ opcode, modifiers, operands }: Instruction): Operand | null {
  if (!NAMES_CODE_ADDRESS.has(opcode)) return null
  if (opcode === 'WARPSYNC' && !modifiers.includes('COLLECTIVE')) return null
  const last = operands.at(-1)
  if (last?.kind === 'symbol') return last
  return last?.kind === 'integer' && !modifiers.includes('ABS') ? last : null
}

/** Whether that address is a place that control goes to. After RET it is only the base that the register is added to. */
export function namesTarget({ opcode, operands }: Instruction): boolean {
  if (opcode === 'CALL') return !operands.some((operand) => operand.kind === 'register' && operand.file.endsWith('R'))
  return opcode !== 'RET'
}

/** Turns a numeric code address, printed for code that starts at `base`, into an offset, and records the target. */
export function resolveNumericTarget(instruction: Instruction, base: bigint): void {
  const operand = codeAddressOperand(instruction)
  if (operand?.kind !== 'integer') return
  const offset = operand.value - base
  if (base !== 0n) {
    instruction.text = instruction.text.replace(/-?0x[\da-f]+$/i, hex(offset))
    instruction.operands = [...instruction.operands.slice(0, -1), { kind: 'integer', value: offset }]
  }
  if (namesTarget(instruction)) instruction.targets = [Number(offset)]
}

/** The index of the instruction that starts at an offset, or -1. */
export function indexAtOffset({ instructions }: Pick<SassFunction, 'instructions'>, offset: number): number {
  const index = lastAtOrBefore(instructions, offset, (instruction) => instruction.offset)
  return instructions[index]?.offset === offset ? index : -1
}

export function instructionAt(code: Pick<SassFunction, 'instructions'>, offset: number): Instruction | null {
  return code.instructions[indexAtOffset(code, offset)] ?? null
}
