import { variableAt } from '../../../../parsers/cubin/static-data'
import { plainType, sizeOfType } from '../../../../parsers/source/cuda'
import { abiOf } from '../../../isa/abi'
import { instructionOf } from '../../../isa/address-terms'
import { memoryUsesOf } from '../../../isa/memory-uses'
import type { AddressSpace } from '../../../isa/spaces'
import { argumentAt, argumentInBank, type Program } from '../../../machine/dump/arguments/program'
import { isPointerType, LOWEST_POINTER } from '../../../machine/dump/arguments/values'
import { pointOf, type Recovery } from '../../../machine/dump/recovery'
import type { Step } from '../../../machine/executor/step'
import { type Change, type Dependence, type Source, sourceOf } from '../../../machine/trace/dependence'
import type { Load } from '../../../machine/trace/slice'
import { valueOf } from '../../../machine/trace/trace'
import type { ValuePlace } from '../../../model/causes'
import { elementOf } from '../element-names'
import { pointerArgument, type PointerArgument } from '../pointer-argument'

/** A name follows at most this many pointers, since a linked list can be of any length. */
const DEEPEST_CHAIN = 8
const NEAREST_TERMS = 40
const AXES = 'xyz'
const SPECIAL_NAMES: Record<string, string> = { SR_TID: 'threadIdx', SR_CTAID: 'blockIdx' }

/** A source, in the program's terms. */
export interface Origin {
  source: Source
  /** The value's name. Null if it came from shared or local memory, or from code that the run passed over. */
  place: ValuePlace | null
  /** The value's type as the program declares it, if that is known. */
  type: string | null
  /** False if an index in `place` rests on a guess, or on memory that the registers do not confirm. */
  isPlaceSure: boolean
}

export const isLoaded = ({ leaf }: Source): boolean => leaf.kind === 'memory'

/** Whether a value is a component of `threadIdx` or `blockIdx`. */
export const isCoordinate = ({ source, place }: Origin): boolean => source.leaf.kind === 'special' && place !== null

/** Whether a value is a kernel argument, or was loaded through a pointer that came from one. */
export const isFromArgument = ({ place }: Origin): boolean => place !== null && place.argument !== null

export const isArgument = (origin: Origin): boolean => origin.source.leaf.kind === 'constant' && isFromArgument(origin)

export const zeroed = (origins: readonly Origin[]): Change[] => origins.map(({ source }) => [source, 0n])

/** Follows the values of one lane's run back to the program's arguments and variables. */
export class Origins {
  constructor(
    readonly program: Program,
    readonly recovery: Recovery,
    readonly lane: number,
  ) {}

  /**
   * Finds the pointer that an address is made from, which is the likeliest of the 64-bit sources that are simply added
   * to it.
   */
  baseOf(dependence: Dependence): Source | null {
    const likeness = (source: Source): number => {
      const value = dependence.valueOf(source)
      const type = source.leaf.kind === 'constant' ? this.of(source).type : null
      if (type !== null && sizeOfType(plainType(type))) return isPointerType(type) ? 5 : 0
      if (value === null) return 2
      if (value === 0n) return 1
      return BigInt.asIntN(64, value) < LOWEST_POINTER ? 0.5 : isLoaded(source) ? 3 : 4
    }
    const [best, next] = dependence.sources
      .filter((source) => source.bits === 64 && dependence.slopeOf(source, 256n) === 256n && likeness(source) > 0)
      .sort((a, b) => likeness(b) - likeness(a))
    return best && (!next || likeness(next) < likeness(best)) ? best : null
  }

  of(source: Source, depth = 0): Origin {
    const { leaf } = source
    const unnamed = { source, place: null, type: null, isPlaceSure: true }
    if (leaf.kind === 'constant') return { ...unnamed, ...this.inBank(source, leaf.bank, leaf.offset) }
    if (leaf.kind === 'special') {
      const [register = '', axis] = leaf.name.split('.')
      return register in SPECIAL_NAMES && axis
        ? { ...unnamed, place: named(`${SPECIAL_NAMES[register]}.${axis.toLowerCase()}`) }
        : unnamed
    }
    return leaf.kind === 'lost' || depth >= DEEPEST_CHAIN
      ? unnamed
      : { ...unnamed, ...this.inArray(source, leaf.load, depth) }
  }

  /** Where a run has lost a pointer in a loop, the code alone can show which argument it is stepped from. */
  pointerInCode(step: Step, space: AddressSpace): PointerArgument | null {
    const use = memoryUsesOf(instructionOf(pointOf(step))).find((each) => each.space === space)
    return use ? pointerArgument(pointOf(step), use, this.program.arguments) : null
  }

  private inArray(source: Source, { step, value: { access }, start, byte }: Load, depth: number): Partial<Origin> {
    const address = this.recovery.dependence(start)
    const base = this.baseOf(address)
    const found = base && this.of(base, depth + 1)
    const array = found?.place ? { ...found, value: address.valueOf(base!) } : this.pointerInCode(step, access.space)
    if (!array?.place) return {}
    const cell = address.value
    const distance =
      array.value !== null && cell !== null ? cell - array.value : found?.place ? address.exactly([base!, 0n]) : null
    const offset =
      distance === null || (address.restsOnGuess && cell === null) ? null : BigInt.asIntN(64, distance) + BigInt(byte)
    // The load's size can understate the element's: if the code needs only 32 bits of a 64-bit element, the compiler
    // loads just those.
    const untypedWidth = (): number => (source.bits === 32 && access.size === 4 ? indexScale(address) : 0)
    const read = { offset, size: source.bits / 8, isIndexed: address.sources.length > 1, untypedWidth }
    return {
      ...elementOf(this.program, { place: array.place, type: array.type }, read),
      isPlaceSure: (found?.isPlaceSure ?? true) && (cell === null || address.isSure),
    }
  }

  private inBank(source: Source, bank: number, offset: number): Partial<Origin> {
    const { kernel, arguments: all } = this.program
    const passed = bank === 0 && argumentInBank(all, offset)
    if (passed) return argumentAt(passed.argument, passed.byte)
    const abi = bank === 0 ? abiOf(kernel?.arch ?? null) : null
    for (const [name, start] of Object.entries(abi ? { blockDim: abi.blockSize, gridDim: abi.gridSize } : {}))
      if (AXES[(offset - start) / 4]) return { place: named(`${name}.${AXES[(offset - start) / 4]}`) }
    const address = source.bits === 64 ? valueOf(source.terms) : null
    const variable =
      bank !== 0 && address && kernel && 'cubin' in kernel.origin && variableAt(kernel.origin.cubin, address)
    return variable ? { place: named(variable) } : {}
  }
}

/**
 * Gives the size of the elements that a 32-bit load reads. That is 8 if some value moves its address by 8 bytes a step
 * and none by 4.
 */
function indexScale(address: Dependence): number {
  const slopes = address.terms.slice(-NEAREST_TERMS).map((term) => address.slopeOf(sourceOf(term)))
  return slopes.includes(8n) && !slopes.includes(4n) ? 8 : 4
}

const named = (name: string): ValuePlace => ({ argument: null, byte: null, name, elements: [] })
