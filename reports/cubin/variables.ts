import { isLiteral } from '../../parsers/cubin/unrelocate'
import type { Section } from '../../parsers/elf/section-table'
import { initialBytes } from '../../parsers/ptx/declarations'
import type { Redactor } from '../redaction'
import type { Reach, Variable } from './reach'
import { sharedValue } from './strings'

const UNKNOWN_CHARACTER = '?'.charCodeAt(0)

const isOneString = (bytes: Uint8Array): boolean =>
  bytes.at(-1) === 0 && !bytes.subarray(bytes.indexOf(0)).some(Boolean)

/**
 * Gives a variable's initial value. A loaded cubin does not record a variable's offset, and strings of equal length can
 * be in any order, so the value is taken from the PTX if possible. Otherwise, a string that may belong to another
 * kernel is replaced with question marks.
 */
function valueOf(variable: Variable, stored: Uint8Array, { variables, ptx }: Reach, isGuessed: boolean): Uint8Array {
  const at = ({ offset, size }: Variable): Uint8Array => stored.subarray(offset, offset + size)
  if (!isGuessed) return at(variable)
  const value = new Uint8Array(at(variable).length)
  const declared = [...ptx.values()].flat().filter(({ name }) => name === variable.name)
  const exact = declared.length === 1 ? initialBytes(declared[0]!) : null
  if (exact) return (value.set(exact.subarray(0, value.length)), value)
  if (!isLiteral(variable)) return at(variable)
  const rivals = variables.filter((other) => other.section === variable.section && other.size === variable.size)
  const isAlike = (bytes: Uint8Array): boolean =>
    !bytes.some(Boolean) || bytes.every((byte, nth) => byte === stored[variable.offset + nth])
  const startsString = variable.offset === 0 || stored[variable.offset - 1] === 0
  const followsData = variables.some((other) => !isLiteral(other) && other.offset + other.size === variable.offset)
  const isSure = (startsString || followsData) && isOneString(at(variable)) && rivals.map(at).every(isAlike)
  return isSure ? at(variable) : value.fill(UNKNOWN_CHARACTER, 0, -1)
}

/**
 * Copies a cubin's data section with only the initial values of the variables that the kept code uses. The rest become
 * zeros, so that no variable's offset changes.
 */
export function usedValues(reach: Reach, section: Section, redactor: Redactor): Uint8Array {
  const stored = reach.cubin.elf.bytes(section)
  const values = new Uint8Array(stored.length)
  const here = reach.variables.filter((variable) => variable.section === section.index)
  for (const variable of here.filter(({ index, offset }) => reach.symbols.has(index) && offset < stored.length)) {
    const value = valueOf(variable, stored, reach, variable.hasLostOffset && here.length > 1)
    values.set(sharedValue(value, isLiteral(variable), redactor), variable.offset)
  }
  return values
}
