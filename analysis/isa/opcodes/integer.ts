import { isZero, wordOf } from '../idioms'
import type { Family, Opcode } from '../opcode'
import { conversion, ONE_RESULT, pairWith, type Signature } from '../signature'
import { add, byteDistances, distance, dotProduct, multiply, shiftAdd } from '../values/arithmetic'
import {
  bitMask,
  extend,
  funnelShift,
  leadingOne,
  logic,
  narrow,
  narrowAndPack,
  permute,
  predicateLogic,
  unary,
} from '../values/bits'
import { compare, extreme, selection } from '../values/comparison'
import { move, packPredicates, unpackPredicates } from '../values/moves'
import type { Definition } from '../values/statement'
import { countBits, reverseBits } from '../values/words'

const wide = pairWith('64', 'U64', 'S64')

/** From sm_100 on, a 64-bit modifier makes every data operand of these opcodes a register pair. */
const allWide = (results: string): Signature => ({ results, resultWidths: [wide], sourceWidths: [wide, wide, wide] })

type Passes = NonNullable<Opcode['passes']>

/**
 * A narrow load, or an OR across lanes, is not an exact copy. Its source counts as `added`, so that it can still be
 * followed as a term of a sum.
 */
export const copies: Passes = (sources, modifiers) =>
  sources.map(() => (modifiers.some((modifier) => /^([US](8|16)|OR)$/.test(modifier)) ? 'added' : 'copied'))

const sums: Passes = (sources, modifiers) => {
  const isCopy = !modifiers.includes('X') && sources.filter((source) => !isZero(source)).length === 1
  return sources.map((source) => (isCopy && !isZero(source) ? 'copied' : 'added'))
}

const addsToProduct: Passes = ([a, b], modifiers) => {
  if (modifiers.includes('HI')) return []
  const isTimesOne = wordOf(b) === 1 && !modifiers.includes('WIDE')
  const isCopy = (isZero(a) || isZero(b)) && !modifiers.includes('X')
  return [isTimesOne ? 'added' : 'computed', 'computed', isCopy ? 'copied' : 'added']
}

const computing = (about: string, value?: Definition): Opcode => ({ about, signature: ONE_RESULT, value })

const EXTREME = { about: 'Picks the smaller or the larger integer.', signature: allWide('pprpp') }
const DISTANCE = { about: 'Takes the distance between two integers.', signature: { results: 'rp' } }
const SUM = { about: 'Adds two integers.', signature: allWide('rpp'), value: add(2), passes: sums }
const COPY = { about: 'Copies a value into a register.', signature: allWide('r'), value: move, passes: copies }

export const INTEGER: Family = {
  'IADD VIADD UVIADD': SUM,
  'IADD3 UIADD3': { ...SUM, about: 'Adds three integers. Predicates carry out, and with .X in.', value: add(3) },
  'IMAD UIMAD': {
    about:
      'Multiplies two integers and adds a third. .WIDE gives 64 bits; .MOV, .SHL and .IADD are plainer uses of it.',
    signature: { results: 'rp', resultWidths: [pairWith('WIDE')], sourceWidths: [1, 1, pairWith('WIDE', 'HI')] },
    value: multiply,
    passes: addsToProduct,
  },
  'LEA ULEA': {
    about: 'Shifts an index left and adds a base. .HI.X makes the upper word of the same 64-bit sum.',
    signature: { results: 'rp' },
    value: shiftAdd,
    passes: () => ['computed', 'added'],
  },
  'IABS UIABS': computing(
    'Takes the magnitude of an integer.',
    unary((word) => Math.abs(word) | 0),
  ),
  VABSDIFF: { ...DISTANCE, value: distance },
  VABSDIFF4: { ...DISTANCE, isPacked: true, value: byteDistances },
  IDP: computing('Multiplies packed small integers pairwise, and adds the products to an accumulator.', dotProduct),
  'IMNMX UIMNMX VIMNMX UVIMNMX': { ...EXTREME, value: extreme(2) },
  VIMNMX3: { ...EXTREME, value: extreme(3) },
  VIADDMNMX: { ...EXTREME, about: 'Picks the smaller or the larger of a sum and a third.', value: extreme(3, true) },
  'ISETP UISETP': {
    about: 'Compares two integers into a predicate. .EX carries a comparison on to the upper word.',
    signature: allWide('pp'),
    value: compare,
    operation: 'compares',
  },
  'MOV UMOV': COPY,
  'SEL USEL': { ...COPY, about: 'Picks one of two sources by a predicate.', value: selection, operation: 'selects' },
  'LOP3 ULOP3': {
    ...computing('Combines three values bit by bit, by the truth table in its immediate.', logic),
    signature: allWide('pr'),
    operation: 'masks',
    isBitwise: true,
  },
  'SHF USHF': {
    ...computing('Shifts the 64 bits of two registers, and keeps one word of the result.', funnelShift),
    isBitwise: ({ operands }) => operands[2]?.kind === 'integer',
  },
  'PRMT UPRMT': { ...computing('Builds a word from any four bytes of two sources.', permute), operation: 'masks' },
  'SGXT USGXT': computing('Extends the low bits of a value to a whole word.', extend),
  'BMSK UBMSK': computing('Makes a mask from a position and a width.', bitMask),
  'BREV UBREV': computing('Reverses the order of the bits.', unary(reverseBits)),
  'POPC UPOPC': computing('Counts the bits that are set.', unary(countBits)),
  'FLO UFLO': { ...computing('Finds the highest bit that is set.', leadingOne), signature: { results: 'rp' } },
  'I2I UI2I': { ...computing('Converts between integer widths.', narrow), signature: conversion(/^[SU]\d+$/) },
  'I2IP UI2IP': computing('Narrows two integers, and packs them into a word.', narrowAndPack),
  'PLOP3 UPLOP3': {
    ...computing('Combines three predicates by the truth table in its immediate.', predicateLogic),
    signature: { results: 'pp' },
    operation: 'masks',
  },
  // The next two opcodes select their predicates with an immediate mask.
  'P2R UP2UR': { ...computing('Packs predicates into the bits of a register.', packPredicates), operation: 'masks' },
  'R2P UR2UP': computing('Sets predicates from the bits of a register.', unpackPredicates),
}
