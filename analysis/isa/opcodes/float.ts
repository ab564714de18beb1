import type { Family } from '../opcode'
import { conversion, ONE_RESULT, pairWith } from '../signature'
import { convertFloat, convertPair, floatToInteger, integerToFloat, roundToWhole } from '../values/conversions'
import {
  arithmetic,
  checkDivision,
  floatCompare,
  floatExtreme,
  floatSelect,
  floatSet,
  specialFunction,
} from '../values/floats'
import { halfArithmetic, halfCompare, halfExtreme, halfSet } from '../values/halves'

const floatSide = pairWith('F64')
const integerSide = pairWith('S64', 'U64')

const ADD = { about: 'Adds floating-point numbers.', signature: ONE_RESULT }
const MULTIPLY = { about: 'Multiplies floating-point numbers.', signature: ONE_RESULT }
const FUSED = { about: 'Multiplies two floating-point numbers and adds a third, rounding once.', signature: ONE_RESULT }
const EXTREME = { about: 'Picks the smaller or the larger floating-point number.', signature: { results: 'rpp' } }
const COMPARE = { about: 'Compares floating-point numbers into a predicate.', operation: 'compares' } as const
const SET = { about: 'Compares floating-point numbers into a register.', signature: ONE_RESULT }
const CONVERT = { about: 'Converts between floating-point formats.', signature: conversion(/^(B?F16|T?F32|F64)$/) }
const TO_INTEGER = {
  about: 'Converts a floating-point number to an integer.',
  signature: ONE_RESULT,
  makesInteger: true,
}
const TO_FLOAT = { about: 'Converts an integer to a floating-point number.', signature: ONE_RESULT, isFloat: false }

const DOUBLES = { signature: { results: 'r', resultWidths: [2], sourceWidths: [2, 2, 2] } }
/** A source is a register pair only if it has the suffix `.F32x2`. */
const TWO_FLOATS = { signature: { results: 'r', resultWidths: [2] } }
/** These count as `masks` because the result can ignore either 16-bit half of a source. */
const TWO_HALVES = { operation: 'masks', isPacked: true } as const

export const FLOAT: Family = {
  'FADD UFADD': { ...ADD, value: arithmetic('F32', 'sum') },
  'FMUL UFMUL': { ...MULTIPLY, value: arithmetic('F32', 'product') },
  'FFMA UFFMA': { ...FUSED, value: arithmetic('F32', 'fused') },
  'FMNMX UFMNMX': { ...EXTREME, value: floatExtreme(2) },
  'FHADD FSWZADD': ADD,
  FHFMA: FUSED,
  FMNMX3: { ...EXTREME, value: floatExtreme(3) },
  VHMNMX: { ...EXTREME, isPacked: true, value: halfExtreme(3) },
  DADD: { ...ADD, ...DOUBLES, value: arithmetic('F64', 'sum') },
  DMUL: { ...MULTIPLY, ...DOUBLES, value: arithmetic('F64', 'product') },
  DFMA: { ...FUSED, ...DOUBLES, value: arithmetic('F64', 'fused') },
  DMNMX: { ...EXTREME, ...DOUBLES },
  FADD2: { ...ADD, ...TWO_FLOATS },
  FMUL2: { ...MULTIPLY, ...TWO_FLOATS },
  FFMA2: { ...FUSED, ...TWO_FLOATS },
  HADD2: { ...ADD, ...TWO_HALVES, value: halfArithmetic('sum') },
  HMUL2: { ...MULTIPLY, ...TWO_HALVES, value: halfArithmetic('product') },
  HFMA2: { ...FUSED, ...TWO_HALVES, value: halfArithmetic('fused') },
  HMNMX2: { ...EXTREME, ...TWO_HALVES, value: halfExtreme(2) },
  HSET2: { ...SET, ...TWO_HALVES, value: halfSet },
  HSETP2: { ...COMPARE, ...TWO_HALVES, signature: { results: 'pp' }, value: halfCompare },
  'FSETP UFSETP': { ...COMPARE, signature: { results: 'pp' }, value: floatCompare('F32') },
  DSETP: { ...COMPARE, signature: { results: 'pp', sourceWidths: [2, 2] }, value: floatCompare('F64') },
  'FSET UFSET': { ...SET, value: floatSet },
  'FSEL UFSEL': {
    about: 'Picks one of two sources by a predicate.',
    signature: ONE_RESULT,
    operation: 'selects',
    value: floatSelect,
  },
  FCHK: {
    about: 'Tests whether a division needs the slow, exact path.',
    signature: { results: 'p' },
    value: checkDivision,
  },
  MUFU: { about: 'Approximates a reciprocal, root, logarithm or sine.', signature: ONE_RESULT, value: specialFunction },
  'FRND UFRND': { ...CONVERT, about: 'Rounds a floating-point number to a whole one.', value: roundToWhole },
  'F2F UF2F': { ...CONVERT, value: convertFloat },
  'F2FP UF2FP': { ...CONVERT, ...TWO_HALVES, signature: ONE_RESULT, value: convertPair },
  'F2I UF2I': {
    ...TO_INTEGER,
    signature: { results: 'r', resultWidths: [integerSide], sourceWidths: [floatSide] },
    value: floatToInteger,
  },
  'I2F UI2F': {
    ...TO_FLOAT,
    signature: { results: 'r', resultWidths: [floatSide], sourceWidths: [integerSide] },
    value: integerToFloat,
  },
  'F2IP UF2IP': TO_INTEGER,
  'I2FP UI2FP': { ...TO_FLOAT, value: integerToFloat },
}
