import type { PtxFunction, PtxInstruction, PtxOperand, PtxVariable } from '../../parsers/ptx/model'
import { namesIn } from '../../parsers/ptx/operands'
import { variableNamed } from '../../parsers/ptx/variables'
import type { Action, Output } from '../isa/action'
import type { RegisterId } from '../isa/registers'
import { bitsOfFloat, wordOfDouble } from '../isa/values/float-formats'
import { understand } from '../isa/values/statement'
import { constant, loosely, number, ONE, register, UNKNOWN, type Value, ZERO } from '../isa/values/value'
import { not, signOf, sum, wordsOf } from '../isa/values/words'
import { ADDRESS_BANK, OWN_SHARED_START, specialRegister } from './launch-words'
import { BORROW, CARRY, type Registers } from './registers'
import type { Routine } from './routine'
import { PREDICATE, type PtxType, typeNamed, U32, widened } from './types'
import { added } from './wide'

/** What an instruction needs to know of the program around it. */
export interface Linked {
  readonly kernel: PtxFunction
  readonly arch: number
  readonly hasStandIns: boolean
  readonly variables: readonly PtxVariable[]
  readonly parameterOffsets: readonly number[]
  readonly registers: Registers
  readonly routines: ReadonlyMap<string, Routine>
}

/**
 * Translates an instruction into one action for the executor. It throws, through `understand`, if the instruction has a
 * form that is not modelled exactly.
 */
export type Meaning = (statement: PtxStatement) => Partial<Action>

/** The meaning of an instruction that only computes registers. */
export const computing =
  (outputsOf: (statement: PtxStatement) => Output[]): Meaning =>
  (statement) => ({ outputs: outputsOf(statement) })

/**
 * A function pointer is modelled with this as its upper word, and the program index of the function's entry as its
 * lower word.
 */
export const FUNCTION_MARK = 0x7ffc

/**
 * A cursor over one instruction. Its methods consume the modifiers in any order, and the operands from left to right.
 */
export class PtxStatement {
  /** The opcode without its modifiers. */
  readonly name: string
  private modifiers: string[]
  private taken = 0

  constructor(
    readonly instruction: PtxInstruction,
    readonly routine: Routine,
    readonly program: Linked,
  ) {
    ;[this.name = '', ...this.modifiers] = instruction.opcode.split('.')
  }

  has(modifier: string): boolean {
    return this.oneOf(modifier) !== undefined
  }

  oneOf<const Name extends string>(...names: Name[]): Name | undefined {
    return this.modifier((each) => names.includes(each as Name)) as Name | undefined
  }

  /** Consumes the first modifier that `fits` accepts. */
  modifier(fits: (modifier: string) => boolean): string | undefined {
    const at = this.modifiers.findIndex(fits)
    return at < 0 ? undefined : this.modifiers.splice(at, 1)[0]
  }

  /** Consumes all modifiers that match, and returns whether there were any. It is for those that affect no value. */
  ignore(pattern: RegExp): boolean {
    const { length } = this.modifiers
    this.modifiers = this.modifiers.filter((each) => !pattern.test(each))
    return this.modifiers.length < length
  }

  /** Consumes the first type modifier that is left. */
  type(): PtxType {
    const name = this.modifier((each) => typeNamed(each) !== null)
    understand(name !== undefined)
    return typeNamed(name)!
  }

  get operandsLeft(): number {
    return this.instruction.operands.length - this.taken
  }

  /** False while a modifier or an operand is left that may change what the instruction does. */
  get isUsedUp(): boolean {
    return this.modifiers.length === 0 && this.operandsLeft === 0
  }

  operand(): PtxOperand {
    understand(this.operandsLeft > 0)
    return this.instruction.operands[this.taken++]!
  }

  /** Consumes the next operand, and gives its items if it is a vector, a list or a pair, or else the operand alone. */
  items(): PtxOperand[] {
    const operand = this.operand()
    return 'items' in operand ? operand.items : [operand]
  }

  source(type: PtxType): Value[] {
    return this.read(this.operand(), type)
  }

  word(type = U32): Value {
    return this.source(type)[0]!
  }

  flag(): Value {
    return this.word(PREDICATE)
  }

  guard(): Value {
    const { guard } = this.instruction
    return guard ? this.read({ kind: 'name', offset: 0n, ...guard }, PREDICATE)[0]! : ONE
  }

  variable(name: string | null): PtxVariable | undefined {
    return name === null ? undefined : variableNamed(this.instruction.scope, name)
  }

  /** Gives an operand's 32-bit words, lowest first. A narrower type is sign- or zero-extended to a whole word. */
  read(operand: PtxOperand, type: PtxType): Value[] {
    if (operand.kind === 'name' && type === PREDICATE) {
      understand(this.variable(operand.name)?.type === 'pred')
      const [truth] = this.named(operand.name) as [Value]
      return [operand.isNegated ? not(truth) : truth]
    }
    if (operand.kind === 'integer' && type === PREDICATE) return [number(Number(operand.value !== 0n))]
    const words = this.wholeWords(operand, type)
    understand(words.length >= type.words)
    return words.slice(0, type.words).map((word) => widened(word, type))
  }

  /**
   * Gives the outputs that write a destination. The value is extended if the register is wider than the type. The sink
   * `_` has no outputs.
   */
  write(operand: PtxOperand | undefined, type: PtxType, words: readonly Value[]): Output[] {
    if (!operand || (operand.kind === 'name' && operand.name === '_')) return []
    const variable = operand.kind === 'name' ? this.variable(operand.name) : undefined
    understand(variable?.space === 'reg' && variable.vectorLength === 1 && 8 * variable.size >= type.bits)
    const whole = 8 * variable.size > type.bits ? words.map((word) => widened(word, type)) : words
    return this.program.registers
      .of(variable)
      .map((id, nth) => ({ register: id, value: whole[nth] ?? (type.signed ? signOf(whole.at(-1)!) : ZERO) }))
  }

  /** Consumes the destination operand, and then calls `compute`, which consumes the sources. */
  assign(type: PtxType, compute: () => readonly Value[]): Output[] {
    return this.write(this.operand(), type, compute())
  }

  /** Gives a register's value, or the address of any other symbol, plus `offset`. */
  named(name: string, offset = 0n): Value[] {
    const words = this.wordsOfName(name)
    return offset === 0n ? words : added(words, wordsOf(offset))
  }

  /** Gives the registers that the instruction may write, for use when its meaning is not known. */
  mayWrite(): RegisterId[] {
    const [first] = this.instruction.operands
    const written = (first?.kind === 'address' ? [] : namesIn(first)).flatMap((name) => {
      const variable = this.variable(name.split('.')[0]!)
      return variable?.space === 'reg' ? this.program.registers.of(variable) : []
    })
    return /\.cc\b/.test(this.instruction.opcode) ? [...written, CARRY, BORROW] : written
  }

  private wholeWords(operand: PtxOperand, type: PtxType): Value[] {
    if (operand.kind === 'integer') {
      understand(!type.isFloat)
      return wordsOf(operand.value)
    }
    if (operand.kind === 'float') {
      understand(type.count === 1 && (type.bits === 32 || type.bits === 64))
      if (operand.isSingle === (type.bits === 32)) return wordsOf(operand.bits)
      understand(type.isFloat && !Number.isNaN(operand.value))
      const { value } = operand
      return (type.bits === 32 ? [bitsOfFloat(value)] : [wordOfDouble(value, 0), wordOfDouble(value, 1)]).map(number)
    }
    if (operand.kind === 'vector' && operand.items.length === 1) return this.wholeWords(operand.items[0]!, type)
    understand(operand.kind === 'name' && !operand.isNegated)
    return this.named(operand.name, operand.offset)
  }

  private wordsOfName(name: string): Value[] {
    const { program, routine } = this
    const variable = this.variable(name)
    if (!variable) {
      const callee = program.routines.get(name)
      if (callee) return [callee.entry, FUNCTION_MARK].map((word) => loosely(number(word)))
      understand(!this.variable(name.split('.')[0]!))
      const word = specialRegister(name)
      return [word, word === UNKNOWN ? UNKNOWN : ZERO]
    }
    if (variable.space === 'reg') {
      understand(variable.vectorLength === 1)
      return program.registers.of(variable).map(register)
    }
    const inFrame = routine.offsets.get(variable)
    if (inFrame !== undefined) return [sum(routine.frame, number(inFrame)), ZERO]
    if (variable.space === 'param') {
      const inBank = program.parameterOffsets[program.kernel.parameters.indexOf(variable)]
      return [inBank === undefined ? register(program.registers.of(variable)[0]!) : number(inBank), ZERO]
    }
    const nth = program.variables.indexOf(variable)
    if (nth < 0) return [UNKNOWN, UNKNOWN]
    const [low, high] = [0, 4].map((byte) => constant(ADDRESS_BANK, number(8 * nth + byte))) as [Value, Value]
    if (variable.space === 'global') return [low, high]
    return [variable.space === 'shared' ? sum(low, OWN_SHARED_START) : low, ZERO]
  }
}
