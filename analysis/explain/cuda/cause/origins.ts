import { variableAt } from '../../../../parsers/cubin/static-data'
import { plainType, sizeOfType } from '../../../../parsers/source/cuda'
import { abiOf } from '../../../isa/abi'
import type { MemoryUse } from '../../../isa/memory-uses'
import { addressTerms } from '../../../machine/addresses'
import { isPointerType, LOWEST_POINTER } from '../../../machine/arguments/values'
import type { CodePoint } from '../../../machine/history'
import type { Recovery } from '../../../machine/run/recover'
import { Dependence, type Source } from '../../../machine/run/sources'
import { joined, type Quantity, type Word } from '../../../machine/run/words'
import type { ValuePlace } from '../../../model/causes'
import type { Argument } from '../../../model/faults'
import type { CodeFunction } from '../../../workspace/code/catalog'
import { pointerArgument } from '../pointer-argument'

const DEEPEST_CHAIN = 4
const MOST_SOLVED = 12
const NEAREST_WORDS = 40
const AXES = 'xyz'
const SPECIAL_NAMES: Record<string, string> = { SR_TID: 'threadIdx', SR_CTAID: 'blockIdx' }

/** What the values of a run can be named after. */
export interface Program {
  arguments: readonly Argument[]
  kernel: CodeFunction | null
}

/** A source, in the program's terms. */
export interface Origin {
  source: Source
  /** Null if it came from shared or local memory, or from code that the run passed over. */
  place: ValuePlace | null
  /** As the program declares it, if that is known. */
  type: string | null
}

export const isLoaded = ({ leaf }: Source): boolean => leaf.kind === 'memory'

/** It is an argument, or is loaded through one. */
export const isFromArgument = ({ place }: Origin): boolean => place !== null && place.argument !== null

export const isArgument = (origin: Origin): boolean => origin.source.leaf.kind === 'constant' && isFromArgument(origin)

/** Follows the values of one lane's run back to the program's arguments and variables. */
export class Origins {
  private readonly tried = new Set<Word>()

  constructor(
    private readonly program: Program,
    readonly recovery: Pick<Recovery, 'values' | 'stops'>,
    readonly lane: number,
  ) {}

  /** With every unknown source worked back that can be. One that is found can be the key to another. */
  dependence(quantity: Quantity): Dependence {
    for (;;) {
      const dependence = new Dependence(this.recovery, quantity)
      const open = dependence.sources.filter(
        (source) => dependence.valueOf(source) === null && !this.tried.has(source.words[0]!),
      )
      if (!open.slice(0, MOST_SOLVED).some((source) => dependence.solve(source, this.lane) !== null)) {
        for (const { words } of open) this.tried.add(words[0]!)
        return dependence
      }
    }
  }

  /** The pointer that an address is made from: the one 64-bit source that is simply added. */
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
    const unnamed = { source, place: null, type: null }
    if (leaf.kind === 'constant') return { ...unnamed, ...this.inBank(source, leaf.bank, leaf.offset) }
    if (leaf.kind === 'special') {
      const [register = '', axis] = leaf.name.split('.')
      return register in SPECIAL_NAMES && axis
        ? { ...unnamed, place: named(`${SPECIAL_NAMES[register]}.${axis.toLowerCase()}`) }
        : unnamed
    }
    if (leaf.kind === 'lost' || depth >= DEEPEST_CHAIN) return unnamed

    const { step, use, lane, byte } = leaf.load
    const address = this.dependence(step.log.address(step, use, lane))
    const base = this.baseOf(address)
    const found = base && this.of(base, depth + 1)
    const array = found?.place ? { ...found, start: address.valueOf(base!) } : this.pointerInCode(step, use)
    if (!array?.place) return unnamed
    const declared = array.type && isPointerType(array.type) ? plainType(array.type).slice(0, -1) : null
    const type = declared && sizeOfType(declared) ? declared : null
    const isUntyped = declared === null || declared === 'void'
    // Of a 64-bit element, the compiler loads only the half that it needs.
    const width = Math.max(
      source.bits / 8,
      type ? sizeOfType(type)! : isUntyped && source.bits === 32 && use.size === 4 ? indexScale(address) : 0,
    )
    const cell = address.quantity(this.recovery.values)
    const offset =
      array.start !== null && cell !== null ? cell - array.start : found?.place ? address.exactly([base!, 0n]) : null
    const element =
      offset === null || (address.restsOnGuess && cell === null)
        ? null
        : Number((BigInt.asIntN(64, offset) + BigInt(byte)) / BigInt(width))
    return { source, place: { ...array.place, elements: [...array.place.elements, element] }, type }
  }

  /** Where a run has lost a pointer in a loop, the code alone can show which argument it is stepped from. */
  pointerInCode(point: CodePoint, use: MemoryUse): (Omit<Origin, 'source'> & { start: bigint | null }) | null {
    const all = this.program.arguments
    const pointer = point.sass.kind === 'kernel' ? pointerArgument(point, addressTerms(point, use) ?? [], all) : null
    return pointer && { ...argumentAt(all[pointer.index]!, pointer.field ?? 0), start: pointer.value }
  }

  private inBank(source: Source, bank: number, offset: number): Partial<Origin> {
    const { kernel, arguments: all } = this.program
    const argument = all.find((each) => offset >= Number(each.offset) && offset < Number(each.offset) + each.size!)
    if (bank === 0 && argument) return argumentAt(argument, offset - Number(argument.offset))
    const abi = abiOf(kernel?.arch ?? null)
    for (const [name, start] of bank === 0 && abi
      ? ([
          ['blockDim', abi.blockSize],
          ['gridDim', abi.gridSize],
        ] as const)
      : [])
      if (AXES[(offset - start) / 4]) return { place: named(`${name}.${AXES[(offset - start) / 4]}`) }
    const address = source.bits === 64 ? joined(source.words)(this.recovery.values) : null
    const variable =
      bank !== 0 && address && kernel && 'cubin' in kernel.origin && variableAt(kernel.origin.cubin, address)
    return variable ? { place: named(variable) } : {}
  }
}

/** 8 if the address of a 32-bit load is made with an index that counts 8 bytes, and none that counts 4. */
function indexScale(address: Dependence): number {
  const slopes = address.words.slice(-NEAREST_WORDS).map((word) => address.slopeAt(word))
  return slopes.includes(8n) && !slopes.includes(4n) ? 8 : 4
}

const named = (name: string): ValuePlace => ({ argument: null, byte: null, name, elements: [] })

/** An argument, or the field that holds one of its bytes. */
export function argumentAt(
  { index, name, type, size, fields }: Argument,
  byte: number,
): { place: ValuePlace; type: string | null } {
  if (size! <= 8 && fields.length === 0) return { place: { argument: index, byte: null, name, elements: [] }, type }
  const field = fields.find((each) => each.name !== null && byte >= each.byte && byte < each.byte + each.size)
  return {
    place: {
      argument: index,
      byte: field?.byte ?? byte,
      name: name && `${name}.${field?.name ?? `byte${byte}`}`,
      elements: [],
    },
    type: field?.type ?? null,
  }
}
