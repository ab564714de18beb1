import { hex, littleEndian } from '../../../parsers/bytes/hex'
import type { Cubin } from '../../../parsers/cubin/cubin'
import { isLiteral } from '../../../parsers/cubin/unrelocate'
import type { MemoryMap } from '../../../parsers/cuda-core/memory'
import { STT_OBJECT } from '../../../parsers/elf/elf-file'
import type { PlacedValue } from '../../model/reproducer'
import type { Seed } from './seeds'

/** In hexadecimal, lowest byte first. */
export const bytesOf = (value: bigint, size: number): string =>
  (
    BigInt.asUintN(8 * size, value)
      .toString(16)
      .padStart(2 * size, '0')
      .match(/../g) ?? []
  )
    .reverse()
    .join('')

/**
 * A seed inside one of the module's variables is placed by that variable's name, since the driver chooses its address.
 */
export function placed({ elf }: Cubin, { address, size, value }: Seed): PlacedValue {
  const variable = elf
    .symbols()
    .find((each) => each.type === STT_OBJECT && address >= each.value && address < each.value + BigInt(each.size))
  return {
    ...(variable ? { variable: variable.name, offset: Number(address - variable.value) } : { address: hex(address) }),
    bytes: bytesOf(value, size),
  }
}

/** The module's own variables, as the dump has them. */
export function variablesOf({ elf }: Cubin, memory: MemoryMap): PlacedValue[] {
  return elf
    .symbols()
    .filter((each) => each.type === STT_OBJECT && !isLiteral(each) && !/^(?:\.|\$|_ZT)/.test(each.name))
    .filter(({ value, size }) => size > 0 && memory.rangeAt(value))
    .map(({ name, value, size }) => ({
      variable: name,
      offset: 0,
      bytes: bytesOf(littleEndian(memory.read(value, size)), size),
    }))
}
