import type { SassFunction } from '../../../parsers/sass/model'
import { ascending } from '../../../parsers/sorted'
import type { BasicBlock } from '../../flow/blocks'
import { flowOf } from '../../flow/flow'
import { movesWholeWarp } from '../../isa/control'
import type { Finding, FunctionPlace } from '../../model/findings'
import { canBeChecked, type Check, flowBlindSpots, instructionsInWords, offsetOf } from '../check'
import { type Arm, Arms, findSynchronous, pathTo } from './arms'
import { LaneVariance } from './variance'

const RULE = 'unconverged-warp'
/**
 * The most suspect branches that are examined. Each can cost a search of the whole function, and a few are enough to
 * flag the function.
 */
const MOST_BRANCHES = 16
const MOST_BRANCHES_IF_LARGE = 2
const LARGE_IN_BLOCKS = 4000
const LONGEST_PATH = 8

export const unconvergedWarp: Check = {
  rules: [RULE],
  run(fn, { place }) {
    const blindSpots = flowBlindSpots(fn)
    const synchronous = canBeChecked(fn) ? findSynchronous(fn) : []
    if (synchronous.length === 0) return { findings: [], blindSpots }

    const arms = new Arms(fn, synchronous)
    const { blocks, reachable } = flowOf(fn).cfg
    const branches = blocks.filter((block) => reachable[block.id] && canSplit(fn, block) && arms.mayMeet(block))
    if (branches.length === 0) return { findings: [], blindSpots }

    const variance = new LaneVariance(fn)
    const findings: Finding[] = []
    let allowance = blocks.length > LARGE_IN_BLOCKS ? MOST_BRANCHES_IF_LARGE : MOST_BRANCHES
    for (const branch of branches.filter(({ last }) => variance.dependsOnLane(last))) {
      if (allowance === 0) {
        blindSpots.push('In a function with many suspect branches, the later ones are not examined.')
        break
      }
      const followed = arms.of(branch)
      const met = reachedTwice(followed)
      if (met.length === 0) continue
      allowance--
      // The trace takes guard predicates into account, so it can clear a branch that the quick analysis suspects.
      const condition = variance.trace(branch.last)
      if (condition.length > 0) findings.push(describe(fn, place, branch, followed, met, condition))
    }
    return { findings, blindSpots }
  },
}

function canSplit(fn: SassFunction, { transfer, last }: BasicBlock): boolean {
  return transfer?.kind === 'branch' && !movesWholeWarp(fn.instructions[last]!)
}

function reachedTwice(arms: readonly Arm[]): number[] {
  const once = new Set<number>()
  const twice = new Set<number>()
  for (const { reaches } of arms) for (const index of reaches) (once.has(index) ? twice : once).add(index)
  return [...twice].sort(ascending)
}

function describe(
  fn: SassFunction,
  place: () => FunctionPlace,
  branch: BasicBlock,
  arms: readonly Arm[],
  met: readonly number[],
  condition: readonly number[],
): Finding {
  const { blocks, blockOf } = flowOf(fn).cfg
  const at = (index: number): string => offsetOf(fn, index)
  const meeting = met[0]!
  const paths = arms
    .filter(({ reaches }) => reaches.has(meeting))
    .slice(0, 2)
    .map((arm, which) => {
      const steps = [...new Set([...pathTo(arm, blockOf[meeting]!).map((id) => at(blocks[id]!.first)), at(meeting)])]
      if (steps.length > LONGEST_PATH) steps.splice(LONGEST_PATH / 2, steps.length - LONGEST_PATH, '…')
      return { offset: steps[0]!, message: `${which === 0 ? 'Some lanes' : 'The others'} go ${steps.join(' → ')}.` }
    })
  const origin = condition.map((index, step) => ({
    offset: at(index),
    message: `${step === 0 ? 'This differs between lanes' : 'The condition is computed from it'}: ${fn.instructions[index]!.text}`,
  }))
  return {
    ...place(),
    rule: RULE,
    severity: 'warning',
    offsets: met.map(at),
    registers: [],
    related: [{ offset: at(branch.last), message: 'The warp can split at this branch.' }, ...origin, ...paths],
    message:
      `The branch at ${at(branch.last)} depends on the lane, and both arms reach ${instructionsInWords(fn, met)} with ` +
      'nothing that rejoins them. Part of a warp can then run an instruction that needs all of it, and get wrong results.',
    advice: [
      'If the lanes of a warp always agree at the branch, nothing is wrong.',
      'If the source has no __syncwarp() between the two, add one.',
      'If it has, ptxas dropped it: compare with a build made with -Xptxas -O0, try another ptxas, and report it to NVIDIA.',
    ],
  }
}
