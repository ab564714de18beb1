import type { PtxOperand } from '../../../parsers/ptx/model'
import type { Output } from '../../isa/action'
import { transposed } from '../../isa/values/lanes'
import {
  type Accumulator,
  standInGroupProduct,
  standInProduct,
  tensorFloatBits,
  tileWords,
} from '../../isa/values/stand-ins'
import { understand } from '../../isa/values/statement'
import { loadedMatrix, storedMatrix } from '../../isa/values/transfers'
import { LANE, number, numberIn, type Value, ZERO } from '../../isa/values/value'
import { compared, RELATIONS } from '../../isa/values/words'
import type { Meaning, PtxStatement } from '../statement'
import { U32, U64 } from '../types'
import { accessTo, placeOf, sharedPlace, spaceOf } from './addresses'

const ROW_BYTES = 16

function takeShape(statement: PtxStatement): void {
  statement.ignore(/^(?:sync|aligned)$/)
  understand(statement.has('m8n8') && statement.has('b16'))
}

/** Models `ldmatrix` and `stmatrix`. For each matrix, eight lanes supply the address of one row each. */
export const movingMatrices: Meaning = (statement) => {
  takeShape(statement)
  const [count, isTransposed] = [Number(statement.oneOf('x1', 'x2', 'x4')?.[1]), statement.has('trans')]
  const destinations = statement.name === 'ldmatrix' ? statement.items() : null
  const place = sharedPlace(placeOf(statement, spaceOf(statement)))
  const registers = destinations ?? statement.items()
  understand(registers.length === count)
  const enabled = compared(RELATIONS.LT, true, LANE, number(8 * count))
  const rows = { ...accessTo(place, destinations ? 'read' : 'write', ROW_BYTES), enabled }
  if (destinations) {
    const outputs = registers.flatMap((each, nth) =>
      statement.write(each, U32, [loadedMatrix(rows, nth, isTransposed)]),
    )
    return { accesses: [rows], outputs }
  }
  const effects = registers.flatMap((each, nth) => storedMatrix(rows, nth, isTransposed, statement.read(each, U32)[0]!))
  return { accesses: [rows], effects }
}

export function transposeMatrix(statement: PtxStatement): Output[] {
  takeShape(statement)
  understand(statement.has('trans'))
  return statement.assign(U32, () => [transposed(statement.word())])
}

/**
 * Parses the element types of an MMA, such as the `.f32.f16.f16` in its name: the accumulator's, then A's, then B's.
 * The `factor` that it returns is A's type.
 */
function productTypes(statement: PtxStatement): { accumulator: Accumulator; factor: string } {
  statement.ignore(/^(?:sync|aligned)$/)
  const accumulator = statement.oneOf('f32', 'f16', 's32')?.toUpperCase() as Accumulator | undefined
  const [factor, other] = [0, 1].map(() => statement.oneOf('f16', 'bf16', 'tf32', 's8', 'u8', 'e4m3', 'e5m2'))
  understand(accumulator !== undefined && factor !== undefined && other !== undefined)
  return { accumulator, factor }
}

const wordsIn = (statement: PtxStatement, operands: readonly PtxOperand[]): Value[] =>
  operands.map((operand) => statement.read(operand, U32)[0]!)

const asFactors = (type: string, words: Value[]): Value[] => (type === 'tf32' ? words.map(tensorFloatBits) : words)

const written = (statement: PtxStatement, destinations: readonly PtxOperand[], words: readonly Value[]): Output[] =>
  destinations.flatMap((destination, nth) => statement.write(destination, U32, [words[nth]!]))

/**
 * Models PTX's `mma`. The real product is not computed: the PTX and the SASS both get the same made-up function of
 * their operands. That works only where ptxas emits a single instruction, so other forms are left unknown.
 */
export function multiplyInWarp(statement: PtxStatement): Output[] {
  const { accumulator, factor } = productTypes(statement)
  const { arch } = statement.program
  understand(statement.modifier((each) => /^m16n8k\d+$/.test(each)) !== undefined)
  understand(statement.has('row') && statement.has('col') && statement.has(accumulator.toLowerCase()))
  understand(!factor.startsWith('e') || arch === 89 || arch >= 120)
  const destinations = statement.items()
  const [a, b, c] = [0, 1, 2].map(() => wordsIn(statement, statement.items())) as [Value[], Value[], Value[]]
  understand(c.length === destinations.length)
  const padded = (words: Value[], length: number): Value[] => Array.from({ length }, (_, nth) => words[nth] ?? ZERO)
  const factors = asFactors(factor, [...padded(a, 4), ...padded(b, 2)])
  return written(statement, destinations, standInProduct(accumulator, factors, c))
}

/**
 * Models `wgmma.mma_async`. The operands after A and B say whether to accumulate, give the sign of A and of B, and say
 * whether each matrix that is in shared memory is transposed.
 */
export function multiplyInGroup(statement: PtxStatement): Output[] {
  const { accumulator, factor } = productTypes(statement)
  const columns = Number(/n(\d+)/.exec(statement.modifier((each) => /^m64n\d{1,3}k\d+$/.test(each)) ?? '')?.[1])
  const [destinations, a, b] = [statement.items(), statement.operand(), statement.source(U64)]
  const accumulates = statement.flag()
  const settings = Array.from({ length: statement.operandsLeft }, () => numberIn(statement.word()))
  understand(columns > 0 && !settings.includes(null))
  const [aSign = 1, bSign = 1, ...transposes] = settings
  const first =
    a.kind === 'vector' ? wordsIn(statement, a.items) : tileWords(statement.read(a, U64), 64, transposes[0] === 1)
  const factors = asFactors(factor, [...first, ...tileWords(b, columns, transposes.at(-1) === 1)])
  const sums = standInGroupProduct(accumulator, factors, aSign !== bSign, wordsIn(statement, destinations), accumulates)
  return written(statement, destinations, sums)
}
