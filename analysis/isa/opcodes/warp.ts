import { CONSTANT_REGISTER } from '../../../parsers/sass/model'
import { atBlockBarrier, atClusterBarrier, gathering, readingBarrierResult } from '../behaviours/control'
import { BAD_OPERAND, type Family, type Opcode, plain } from '../opcode'
import { ONE_RESULT, pairWith } from '../signature'
import { elect, match, moveToUniform, reduce, shuffleLanes, vote } from '../values/lanes'
import { readSpecial } from '../values/moves'
import { copies } from './integer'

const ON_LANES = {
  convergence: { needsWarp: true },
  demands: {
    kinds: ['illegal-instruction'],
    text: 'works on a set of lanes, and each lane that executes it must be in the mask that it gives.',
  },
} as const

export const ACROSS_CLUSTER: Opcode['demands'] = {
  kinds: [...BAD_OPERAND, 'cluster-block-missing'],
  text: 'works across the blocks of a cluster. The kernel must be launched with clusters, and the block that it names must be running.',
}

/** Describes a VOTE. A vote on the constant PT only reads the active mask, so it does not need a converged warp. */
function voting(needsWarp: boolean): Opcode {
  return {
    about: "Gathers a predicate from the warp's active lanes.",
    signature: { results: 'rp' },
    value: vote,
    operation: 'masks',
    convergence({ operands }) {
      const last = operands.at(-1)
      const isConstant = last?.kind === 'register' && last.index === CONSTANT_REGISTER
      return { result: 'warp-wide', ...(isConstant ? { rejoins: 'gathers' } : { needsWarp }) }
    },
  }
}

export const WARP: Family = {
  WARPSYNC: {
    ...plain('Waits until the named lanes of the warp are all here (__syncwarp).'),
    ...ON_LANES,
    convergence: { rejoins: 'gathers', waitsFor: 'warp' },
    behaviour: gathering,
  },
  ENDCOLLECTIVE: plain('Ends the code that a WARPSYNC.COLLECTIVE began.'),
  BAR: {
    ...plain("Arrives at one of the block's barriers. With .SYNC it also waits there (__syncthreads)."),
    behaviour: atBlockBarrier,
    memory: { changes: ['generic'] },
    convergence: ({ modifiers }) => ({
      needsWarp: true,
      waitsFor: modifiers.includes('SYNC') || modifiers.includes('RED') ? 'block' : undefined,
    }),
    demands: {
      kinds: ['illegal-instruction', 'other'],
      text: 'is a block barrier. Its thread count must be a multiple of 32, no larger than the block, and the same in all warps that use that barrier.',
    },
  },
  R2B: plain("Restores the state of one of the block's barriers."),
  B2R: {
    about: "Reads a barrier's result.",
    signature: { results: 'rp' },
    convergence: { result: 'warp-wide' },
    behaviour: readingBarrierResult,
  },
  UCGABAR_ARV: {
    ...plain('Arrives at the barrier of the cluster.'),
    behaviour: atClusterBarrier(false),
    demands: ACROSS_CLUSTER,
  },
  UCGABAR_WAIT: {
    ...plain('Waits for the barrier of the cluster.'),
    memory: { changes: ['generic'] },
    convergence: { waitsFor: 'cluster' },
    behaviour: atClusterBarrier(true),
    demands: ACROSS_CLUSTER,
  },
  SHFL: {
    about: "Reads another lane's register.",
    signature: { results: 'pr' },
    value: shuffleLanes,
    operation: 'masks',
    ...ON_LANES,
  },
  VOTE: { ...ON_LANES, ...voting(true) },
  VOTEU: voting(false),
  MATCH: {
    about: 'Finds the lanes that hold the same value.',
    signature: { results: 'pr', sourceWidths: [pairWith('U64')] },
    value: match,
    ...ON_LANES,
    convergence: ({ modifiers }) => ({ needsWarp: true, result: modifiers.includes('ALL') ? 'warp-wide' : undefined }),
  },
  'REDUX CREDUX': {
    about: "Reduces a value over the warp's lanes.",
    signature: ONE_RESULT,
    value: reduce,
    ...ON_LANES,
  },
  ELECT: {
    about: 'Chooses one of the active lanes.',
    signature: { results: 'pr' },
    value: elect,
    convergence: { result: 'per-lane' },
  },
  R2UR: {
    about: "Copies one lane's register into a uniform register, which the warp shares.",
    signature: { results: 'pr' },
    value: moveToUniform,
    passes: copies,
  },
  'S2R S2UR': { about: 'Reads a special register, such as a thread index.', signature: ONE_RESULT, value: readSpecial },
  'CS2R CS2UR': {
    about: 'Reads a clock or another quick special register. From SRZ, it zeroes a pair.',
    signature: ({ modifiers }) => ({ results: 'r', resultWidths: [modifiers.includes('32') ? 1 : 2] }),
    value: (statement) => readSpecial(statement, statement.has('32') ? 1 : 2),
  },
}
