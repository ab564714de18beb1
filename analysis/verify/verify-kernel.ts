import { hex } from '../../parsers/bytes/hex'
import { viewOf } from '../../parsers/bytes/cursor'
import { groupBy } from '../../parsers/lazy'
import type { SassFunction } from '../../parsers/sass/model'
import { isPadding } from '../isa/idioms'
import type { Finding, FunctionPlace, Verified } from '../model/findings'
import { accountFor, Replayed } from './evidence/account'
import { type CellName, type Witnessed, wrongValue } from './finding'
import { placeOf, pointerTo } from './inputs/buffers'
import type { World } from './inputs/scenario'
import type { KernelPair } from './kernel-pair'
import { search, type SearchResult } from './search'
import { type Counterexample, isExcused, type Obstacle } from './trials'

export interface KernelVerdict {
  verified: Verified
  finding: Finding | null
}

/** A function ends with a branch to itself and some NOPs, which never run. */
function instructionCount({ instructions }: SassFunction): number {
  return instructions.findLastIndex((each) => !isPadding(each) && each.targets?.[0] !== each.offset) + 1
}

export function unchecked(place: FunctionPlace, instructions: number, reason: string): KernelVerdict {
  return { verified: { ...place, outcome: 'unchecked', reason, instructions, covered: 0, launches: 0 }, finding: null }
}

const REASONS: Record<Exclude<Obstacle, { index: number }>['kind'], string> = {
  race: 'the two sides differ, but threads race in the PTX, which leaves the result open',
  bounds: 'the two sides differ, but the PTX leaves the bounds of a variable',
  divergence: 'the two sides differ, but a warp is split where the PTX promises that it is not',
  unsure: 'what it writes rests on approximations, unset values or the order of atomics',
  long: 'it ran for too long',
  stuck: 'its threads waited for each other for ever',
  stray: 'its PTX used a bad address',
  idle: 'it wrote nothing',
  trap: 'it trapped or failed an assert, as its PTX does',
  split: 'a warp is split where the PTX promises that it is not',
  sassRunsOn: 'the PTX came to an end, and the SASS did not',
  blind: 'most of what its PTX writes is not known in the SASS',
}

function reasonFor(pair: KernelPair, obstacle: Obstacle): string {
  if (!('index' in obstacle)) return REASONS[obstacle.kind]
  const { kind, side, index } = obstacle
  const inSass = pair.sass.instructions[index]
  const inPtx = side === 'ptx' && index < pair.ptxProgram.length && pair.instructionAt(index)
  const place = inPtx
    ? `${inPtx.opcode} at line ${inPtx.line} of the PTX`
    : side === 'sass' && inSass
      ? `${inSass.opcode} at ${hex(inSass.offset)}`
      : 'the end of the code'
  return kind === 'lost' ? `a thread could not be followed past ${place}` : `what it writes is not known past ${place}`
}

/** A difference that was passed over says most about the kernel, and a launch that does nothing least. */
function commonest(obstacles: readonly Obstacle[]): Obstacle {
  const weight = (alike: Obstacle[]): number =>
    alike[0]!.kind === 'idle' ? 0 : isExcused(alike[0]!) ? obstacles.length + alike.length : alike.length
  return groupBy(obstacles, ({ kind }) => kind).sort((a, b) => weight(b) - weight(a))[0]![0]!
}

/** What the launches that agreed leave out. */
function caveatOf(pair: KernelPair, { equalWords, openWords, obstacles }: SearchResult): string | null {
  const passedOver = obstacles.find(
    (each) => isExcused(each) || ['sassRunsOn', 'lost', 'unknown', 'blind'].includes(each.kind),
  )
  if (passedOver) return `on some launches ${reasonFor(pair, passedOver)}`
  const share = Math.floor((100 * openWords) / (openWords + equalWords))
  return share > 0 ? `${share}% of the words that it wrote are left open by the PTX, or not known` : null
}

/**
 * Explains why a kernel gets the verdict `unchecked`: either no test launch could be compared, or the executor could
 * not compute most of the SASS's output. Returns null if enough was compared for the verdict `same`.
 */
function whyUnchecked(pair: KernelPair, { agreed, obstacles, blindness }: SearchResult): string | null {
  if (agreed > 0) {
    const obstacle = blindness.obstacle()
    return obstacle && `too little could be compared: on some launches ${reasonFor(pair, obstacle)}`
  }
  const obstacle = commonest(obstacles)
  // The executor could not compute the SASS's output. Finding the instruction responsible needs a slow traced run, so
  // it is done once here and not for each launch.
  const placed = obstacle.kind === 'blind' ? blindness.obstacle() : null
  return `no launch could be compared: ${reasonFor(pair, placed ?? obstacle)}`
}

function cellNames({ parameters, globals }: KernelPair, { shape }: World): CellName {
  return (address, size) => {
    const variable = globals.find(({ start, size: length }) => address >= start && address < start + BigInt(length))
    if (variable) return `${variable.name}[${Math.floor(Number(address - variable.start) / size)}]`
    const { buffer, offset } = placeOf(Number(address))
    const at = 8 * buffer
    const nth = parameters.findIndex((each) => at >= each.offset && at + 8 <= each.offset + each.size)
    if (nth < 0 || offset % size !== 0 || viewOf(shape.parameters).getBigUint64(at, true) !== BigInt(pointerTo(buffer)))
      return hex(address)
    const { type, offset: first } = parameters[nth]!
    return `arg${nth}${type === null ? `.byte${at - first}` : ''}[${offset / size}]`
  }
}

export function witnessed(pair: KernelPair, { world, playing, difference }: Counterexample): Witnessed {
  const ptx = new Replayed(pair.ptxLaunch(world.shape), world, {
    mostSteps: playing.mostSteps,
    schedule: playing.schedule,
  })
  const sass = new Replayed(pair.sassLaunch(world.shape), world, playing)
  return { pair, world, account: accountFor(difference, ptx, sass), nameOf: cellNames(pair, world) }
}

export function verifyKernel(pair: KernelPair, place: FunctionPlace): KernelVerdict {
  const result = search(pair)
  const { counterexample, agreed: launches } = result
  const instructions = instructionCount(pair.sass)
  const doubt = counterexample ? null : whyUnchecked(pair, result)
  if (doubt) return unchecked(place, instructions, doubt)
  const covered = result.covered.subarray(0, instructions).reduce((sum, each) => sum + each, 0)
  const [outcome, reason] = counterexample ? (['differs', null] as const) : (['same', caveatOf(pair, result)] as const)
  return {
    verified: { ...place, outcome, reason, instructions, covered, launches },
    finding: counterexample && wrongValue(place, witnessed(pair, counterexample)),
  }
}
