import type { PtxFunction, PtxInstruction, PtxVariable } from '../../parsers/ptx/model'
import type { SassFunction } from '../../parsers/sass/model'
import { abiOf } from '../isa/abi'
import type { Program } from '../isa/action'
import { SassProgram } from '../isa/sass-program'
import { numberIn } from '../isa/values/value'
import type { Warp } from '../machine/executor/warp'
import { type Launch, launchOf, type LaunchShape } from '../machine/launch'
import { ptxLaunch } from '../ptx/launch'
import { PtxProgram } from '../ptx/program'
import { alignedUp } from '../ptx/routine'
import type { CodeFunction } from '../workspace/code/catalog'
import { type GlobalVariable, ModuleData } from './module-data'
import type { KernelSource } from './pairing'
import { withAssertsAsTraps } from './running/failed-asserts'

export interface KernelParameter {
  /** From the first parameter. */
  offset: number
  size: number
  /** As PTX has it, such as `u32`. Null for a struct. */
  type: string | null
  isPointer: boolean
}

/** One kernel in both its forms. */
export interface KernelPair {
  source: PtxFunction
  sass: SassFunction
  parameters: KernelParameter[]
  /** The offset of the first parameter in constant bank 0. */
  parametersOffset: number
  globals: GlobalVariable[]
  hasDynamicShared: boolean
  ptxProgram: Program
  instructionAt(index: number): PtxInstruction
  /** With `isMoved`, its shared variables lie elsewhere and far apart, as they are free to. */
  ptxLaunch(shape: LaunchShape, isMoved?: boolean): Launch
  sassLaunch(shape: LaunchShape): Launch
  /** Whether some bytes of the moved PTX's shared memory lie within one variable, and the same of a lane's local memory. */
  isInShared(address: number, size: number): boolean
  isInLocal(address: number, size: number, warp: Warp, lane: number): boolean
}

/** No block can have more shared memory than this, in bytes. */
const MOST_SHARED = 228 << 10
/** The gap between shared variables. It is 1,024 bytes so that they keep the alignment that a swizzled layout needs. */
const SHARED_GAP = 1024

function movedShared({ variables }: PtxProgram): Map<PtxVariable, { start: number; size: number }> {
  const shared = variables.filter(({ space }) => space === 'shared')
  const places = new Map<PtxVariable, { start: number; size: number }>()
  let next = 2 * SHARED_GAP
  for (const variable of shared.filter(({ isExtern }) => !isExtern).reverse()) {
    places.set(variable, { start: next, size: variable.size })
    next = alignedUp(next + variable.size, SHARED_GAP) + SHARED_GAP
  }
  for (const variable of shared.filter(({ isExtern }) => isExtern))
    places.set(variable, { start: next, size: MOST_SHARED })
  return places
}

/** Gives the reason if the two cannot be run side by side. With `isAsLoaded`, variables lie where a dump has them, and no result is made up. */
export function pairOf(
  { module, kernel }: KernelSource,
  { origin }: CodeFunction,
  sass: SassFunction,
  isAsLoaded = false,
): KernelPair | string {
  const [arch, abi] = [sass.arch, abiOf(sass.arch)]
  if (arch === null) return 'its listing does not say what architecture it is for'
  if (!abi) return `instructions are not known for sm_${arch}`
  if (!sass.complete) return 'only a part of its SASS is given'
  const program = PtxProgram.of(module, kernel.name, arch, !isAsLoaded)
  const declared = kernel.parameters.map(({ size }, nth) => ({ offset: program.parameterOffsets[nth]!, size }))
  if (sass.parameters && JSON.stringify(sass.parameters) !== JSON.stringify(declared))
    return 'its parameters are not those of the PTX, which is from another build'

  const data = 'cubin' in origin ? ModuleData.of(origin.cubin) : null
  const [places, banks] = [isAsLoaded ? data?.loadedPlaces : data?.places, data?.banksOf(kernel.name)]
  const moved = movedShared(program)
  const sassProgram = withAssertsAsTraps(SassProgram.of(sass, !isAsLoaded), sass, program)
  const whole = (shape: LaunchShape): LaunchShape => ({ banks, hasStandIns: !isAsLoaded, ...shape })
  const addressOf =
    (isMoved: boolean) =>
    (variable: PtxVariable): bigint | null =>
      variable.space !== 'shared'
        ? (places?.get(variable.name) ?? null)
        : isMoved
          ? BigInt(moved.get(variable)!.start)
          : null
  return {
    source: kernel,
    sass,
    parameters: kernel.parameters.map(({ size, type, isArray, isPointer }, nth) => ({
      offset: declared[nth]!.offset - abi.firstParameter,
      size,
      type: isArray || size > 8 ? null : type,
      isPointer,
    })),
    parametersOffset: abi.firstParameter,
    globals: data?.globals ?? [],
    hasDynamicShared: [...moved.keys()].some(({ isExtern }) => isExtern),
    ptxProgram: program,
    instructionAt: (index) => program.instructionAt(index),
    ptxLaunch: (shape, isMoved = false) =>
      ptxLaunch(module, kernel.name, whole(shape), { arch, addressOf: addressOf(isMoved) }),
    sassLaunch(shape) {
      const launch = launchOf(sassProgram, arch, whole(shape))
      // Use the made-up stack pointer as if it were real, since no output depends on it. A stack limit of 0 disables
      // the stack overflow check in the SASS, which has no counterpart in the PTX.
      return {
        ...launch,
        stackLimit: 0,
        constant: (bank, offset) => launch.constant(bank, offset) ?? launch.standIn!(bank, offset),
      }
    },
    isInShared: (address, size) =>
      [...moved.values()].some((each) => address >= each.start && address + size <= each.start + each.size),
    isInLocal: (address, size, warp, lane) =>
      [...program.routines.values()].some(({ frame, frameRegister, offsets }) => {
        const start = numberIn(frame) ?? warp.registers[frameRegister]?.valueIn(lane) ?? NaN
        return [...offsets].some(
          ([variable, offset]) => address >= start + offset && address + size <= start + offset + variable.size,
        )
      }),
  }
}
