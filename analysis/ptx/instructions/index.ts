import { remember } from '../../../parsers/lazy'
import { understand } from '../../isa/values/statement'
import { computing, type Meaning } from '../statement'
import { convertAddress, mapToBlock, testSpace } from './addresses'
import * as bits from './bits'
import { afterCall, calling, returning } from './calls'
import { selectBySign, setPredicate, setRegister } from './comparisons'
import { atBlockBarrier, atClusterBarrier, branching, branchingByIndex, ending } from './control'
import { convert } from './conversions'
import * as copies from './copies'
import * as floats from './floats'
import * as integers from './integers'
import * as lanes from './lanes'
import { movingMatrices, multiplyInGroup, multiplyInWarp, transposeMatrix } from './matrices'
import { loading, storing, updating } from './memory'
import { move, opaque, selectByPredicate } from './moves'
import { copyingTensor, publishingMap, replacingInMap } from './tensors'

/** Each key is a space-separated list of opcodes, with as many leading modifiers as are needed to tell them apart. */
type Table<T> = Record<string, T>

const byOpcode = <T>(table: Table<T>): Map<string, T> =>
  new Map(Object.entries(table).flatMap(([names, value]) => names.split(' ').map((name) => [name, value] as const)))

type Computation = Parameters<typeof computing>[0]

const ON_FLOATS = byOpcode<Computation>({
  'add sub': floats.floatSum,
  mul: floats.floatProduct,
  'fma mad': floats.floatFused,
  [Object.keys(floats.FLOAT_FUNCTIONS).join(' ')]: floats.floatFunction,
  'abs neg': floats.floatSign,
  'min max': floats.floatExtreme,
  copysign: floats.copySign,
  testp: floats.testClass,
})

const COMPUTATIONS = byOpcode<Computation>({
  'add addc sub subc': integers.add,
  'mul mad madc mul24 mad24': integers.multiply,
  'div rem': integers.divide,
  'abs neg': integers.negate,
  'min max': integers.extreme,
  sad: integers.distance,
  'dp2a dp4a': integers.dotProduct,
  [integers.PACKED_VIDEO.join(' ')]: integers.packedVideo,
  'and or xor not': bits.logic,
  cnot: bits.logicalNot,
  lop3: bits.logicByTable,
  'shl shr': bits.shift,
  shf: bits.funnelShift,
  prmt: bits.permute,
  'popc clz bfind': bits.count,
  fns: bits.findNthSet,
  brev: bits.reverse,
  bfe: bits.extractField,
  bfi: bits.insertField,
  bmsk: bits.bitMask,
  szext: bits.extend,
  mov: move,
  selp: selectByPredicate,
  slct: selectBySign,
  setp: setPredicate,
  set: setRegister,
  cvt: convert,
  cvta: convertAddress,
  isspacep: testSpace,
  'mapa getctarank': mapToBlock,
  activemask: lanes.activeMask,
  createpolicy: opaque,
})

/**
 * Requires a meaning to consume every modifier and operand. Any that is left over might change what the instruction
 * does, so the instruction then counts as not understood.
 */
const whole =
  (meaning: Meaning): Meaning =>
  (statement) => {
    const parts = meaning(statement)
    understand(statement.isUsedUp)
    return parts
  }

const standingIn =
  (meaning: Meaning): Meaning =>
  (statement) => {
    understand(statement.program.hasStandIns)
    return { ...whole(meaning)(statement), isStandIn: true }
  }

const amongMembers = (computation: Computation): Meaning[] => [
  lanes.gatheringMembers,
  whole(lanes.amongMembers(computation)),
]

/**
 * These are no-ops in this model. They order accesses, give hints, or wait for asynchronous work that is modelled as
 * finishing at once.
 */
const WITHOUT_EFFECT = [
  'fence membar prefetch prefetchu applypriority nanosleep pmevent griddepcontrol setmaxnreg',
  'cp.async.commit_group cp.async.wait_group cp.async.wait_all',
  'cp.async.bulk.commit_group cp.async.bulk.wait_group cp.async.bulk.prefetch',
  'wgmma.fence wgmma.commit_group wgmma.wait_group tcgen05.fence::before_thread_sync tcgen05.fence::after_thread_sync',
  'tcgen05.wait::ld tcgen05.wait::st',
].join(' ')

const ACTIONS = byOpcode<Meaning[]>({
  'ld ldu': [whole(loading)],
  st: [whole(storing)],
  'atom red': [whole(updating)],
  'st.async red.async': [whole(copies.storingToPeer)],
  'cp.async': [whole(copies.copying)],
  'cp.async.bulk': [whole(copies.copyingBulk)],
  'cp.async.bulk.tensor': [whole(copyingTensor)],
  'tensormap.replace': [whole(replacingInMap)],
  'tensormap.cp_fenceproxy': [lanes.gatheringWarp, whole(publishingMap)],
  'cp.async.mbarrier.arrive': [whole(copies.arrivingAfterCopies)],
  mbarrier: [whole(copies.onMbarrier)],
  'ldmatrix stmatrix': [lanes.gatheringWarp, whole(movingMatrices)],
  movmatrix: [lanes.gatheringWarp, whole(computing(transposeMatrix))],
  mma: [lanes.gatheringWarp, standingIn(computing(multiplyInWarp))],
  'wgmma.mma_async': [lanes.gatheringWarp, standingIn(computing(multiplyInGroup))],
  shfl: amongMembers(lanes.shuffleLanes),
  vote: amongMembers(lanes.vote),
  match: amongMembers(lanes.match),
  redux: amongMembers(lanes.reduce),
  elect: amongMembers(lanes.elect),
  'bar.warp.sync': [lanes.gatheringMembers],
  'bar barrier': [whole(atBlockBarrier)],
  'barrier.cluster': [whole(atClusterBarrier)],
  bra: [whole(branching)],
  brx: [whole(branchingByIndex)],
  call: [calling, afterCall],
  ret: [whole(returning)],
  exit: [ending('exit')],
  trap: [ending('trap')],
  [WITHOUT_EFFECT]: [() => ({})],
})

function lookUp(opcode: string): (Meaning | null)[] {
  const parts = opcode.split('.')
  const computation = (/\.b?f\d/.test(opcode) && ON_FLOATS.get(parts[0]!)) || COMPUTATIONS.get(parts[0]!)
  if (computation) return [whole(computing(computation))]
  for (let length = Math.min(parts.length, 4); length > 0; length--) {
    const meanings = ACTIONS.get(parts.slice(0, length).join('.'))
    if (!meanings) continue
    return meanings.map((meaning) => (statement) => {
      for (const part of parts.slice(1, length)) statement.has(part)
      return meaning(statement)
    })
  }
  return [null]
}

const known = new Map<string, (Meaning | null)[]>()

/** Gives a meaning for each action that an instruction is split into. Null stands for an unknown instruction. */
export const meaningsOf = (opcode: string): readonly (Meaning | null)[] => remember(known, opcode, lookUp)
