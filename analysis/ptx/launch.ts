import type { PtxModule, PtxVariable } from '../../parsers/ptx/model'
import { type Launch, launchOf, type LaunchShape } from '../machine/launch'
import { ADDRESS_BANK, LAUNCH_BANK } from './launch-words'
import { PtxProgram } from './program'
import { alignedUp } from './routine'

/** The addresses of a module's variables, which let the PTX run use the same ones as the SASS. */
export interface PtxLayout {
  /** The architecture of the SASS, which can be later than the PTX's own target. */
  arch: number
  /**
   * Gives a variable's offset in shared memory or in the `.const` bank, or its global address. If this gives null, the
   * address is unknown, except that a shared variable is then placed after the previous ones.
   */
  addressOf?(variable: PtxVariable): bigint | null
}

export interface PtxLaunch extends Launch {
  program: PtxProgram
}

/** From sm_90 on, the driver keeps the start of each block's shared memory for itself. */
const firstSharedOffset = (arch: number): number => (arch >= 90 ? 0x400 : 0)
const DYNAMIC_ALIGNMENT = 16

/** In the order of `variables`. Dynamic shared memory comes after all that is static. */
function addressesOf(variables: readonly PtxVariable[], layout: PtxLayout): (bigint | null)[] {
  const addresses = variables.map((variable) => layout.addressOf?.(variable) ?? null)
  const dynamic = variables.filter(({ space, isExtern }) => space === 'shared' && isExtern)
  let end = firstSharedOffset(layout.arch)
  variables.forEach(({ space, isExtern, align, size }, nth) => {
    if (space === 'shared' && !isExtern)
      end = Math.max(end, Number((addresses[nth] ??= BigInt(alignedUp(end, align)))) + size)
  })
  const start = alignedUp(end, Math.max(DYNAMIC_ALIGNMENT, ...dynamic.map(({ align }) => align)))
  return addresses.map((address, nth) => address ?? (dynamic.includes(variables[nth]!) ? BigInt(start) : null))
}

/**
 * Throws an `InputError` if the module has no such kernel, or if the kernel or a function that it calls is malformed.
 */
export function ptxLaunch(module: PtxModule, kernelName: string, shape: LaunchShape, layout: PtxLayout): PtxLaunch {
  const program = PtxProgram.of(module, kernelName, layout.arch, shape.hasStandIns)
  const launch = launchOf(program, layout.arch, shape)
  const halves = (address: bigint | null | undefined): (number | null)[] =>
    [0n, 32n].map((shift) => (typeof address === 'bigint' ? Number(BigInt.asUintN(32, address >> shift)) : null))
  const sizes = [shape.block, shape.grid, launch.cluster].flatMap((size) => size ?? [null, null, null])
  const banks = new Map([
    [LAUNCH_BANK, [...sizes, ...halves(shape.bankAddress)]],
    [ADDRESS_BANK, addressesOf(program.variables, layout).flatMap(halves)],
  ])
  return {
    ...launch,
    program,
    constant: (bank, offset) =>
      banks.has(bank) ? (banks.get(bank)![offset / 4] ?? null) : launch.constant(bank, offset),
  }
}
