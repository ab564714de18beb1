import type { Instruction } from '../../../parsers/sass/model'
import { type Family, ONE_RESULT, pairWith, type Signature } from '../opcode'

const wide = pairWith('64', 'U64', 'S64')

/** From sm_100, a 64-bit modifier widens every operand of these. */
const allWide = (results: string): Signature => ({ results, resultWidths: [wide], sourceWidths: [wide, wide, wide] })

const isFloatType = (modifier: string): boolean => /^(B?F16|T?F32|F64)$/.test(modifier)
const isIntegerType = (modifier: string): boolean => /^[SU](8|16|32|64)$/.test(modifier)
const floatSide = pairWith('F64')
const integerSide = pairWith('S64', 'U64')

/** In `F2F.F64.F32` and `I2I.S16.S32`, the result's type comes first. */
function conversion(isType: (modifier: string) => boolean): (instruction: Instruction) => Signature {
  return ({ modifiers }) => {
    const [to = 1, from = to] = modifiers.filter(isType).map((type) => (type.endsWith('64') ? 2 : 1))
    return { results: 'r', resultWidths: [to], sourceWidths: [from] }
  }
}

export const INTEGER: Family = {
  'IADD IADD3 UIADD3 VIADD UVIADD': allWide('rpp'),
  'IMAD UIMAD': {
    results: 'rp',
    resultWidths: [pairWith('WIDE')],
    sourceWidths: [1, 1, pairWith('WIDE', 'HI')],
  },
  'LEA ULEA VABSDIFF VABSDIFF4 FLO UFLO': { results: 'rp' },
  'ISETP UISETP': allWide('pp'),
  'IMNMX UIMNMX VIMNMX UVIMNMX VIMNMX3 VIADDMNMX': allWide('pprpp'),
  'MOV UMOV SEL USEL': allWide('r'),
  'LOP3 ULOP3': allWide('pr'),
  'IABS UIABS IDP BMSK UBMSK BREV UBREV POPC UPOPC PRMT UPRMT SGXT USGXT': ONE_RESULT,
  'SHF USHF': ONE_RESULT,
}

export const FLOAT: Family = {
  'FADD FMUL FFMA FMNMX FMNMX3 FSEL FSET FSWZADD MUFU': ONE_RESULT,
  'UFADD UFMUL UFFMA UFMNMX UFSEL UFSET FHADD FHFMA': ONE_RESULT,
  'FSETP UFSETP HSETP2': { results: 'pp' },
  FCHK: { results: 'p' },
  'HADD2 HMUL2 HFMA2 HSET2': ONE_RESULT,
  'HMNMX2 VHMNMX': { results: 'rpp' },
  // A source is a pair where it carries `.F32x2`.
  'FADD2 FMUL2 FFMA2': { results: 'r', resultWidths: [2] },
  'DADD DMUL DFMA DMNMX': { results: 'r', resultWidths: [2], sourceWidths: [2, 2, 2] },
  DSETP: { results: 'pp', sourceWidths: [2, 2] },
}

export const CONVERSION: Family = {
  'F2F UF2F FRND UFRND': conversion(isFloatType),
  'I2I UI2I': conversion(isIntegerType),
  'F2I UF2I': { results: 'r', resultWidths: [integerSide], sourceWidths: [floatSide] },
  'I2F UI2F': { results: 'r', resultWidths: [floatSide], sourceWidths: [integerSide] },
  'F2FP UF2FP F2IP UF2IP I2FP UI2FP I2IP UI2IP': ONE_RESULT,
}

export const PREDICATE: Family = {
  'PLOP3 UPLOP3': { results: 'pp' },
  // These name their predicates by a mask: see `maskedPredicates`.
  'P2R UP2UR R2P UR2UP': ONE_RESULT,
}
