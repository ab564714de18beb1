import { readAll } from '../../parsers/bytes/byte-source'
import { hex, littleEndian } from '../../parsers/bytes/hex'
import type { Grid } from '../../parsers/cuda-core/device'
import type { Argument } from '../model/faults'
import type { CodeFunction } from '../workspace/code/catalog'
import type { Workspace } from '../workspace/workspace'

const SIGNED = /^(signed )?(char|short|int|long|long long)$/
const UNSIGNED = /^(bool|unsigned( char| short| int| long| long long)?)$/
const MOST_WORDS_SHOWN = 8

/** The types between the last pair of parentheses of a demangled name. */
export function parameterTypes(name: string): string[] {
  if (!name.endsWith(')')) return []
  const types: string[] = []
  let depth = 0
  let end = name.length - 1
  for (let at = end - 1; at >= 0; at--) {
    const character = name[at]!
    if (')>]}'.includes(character)) depth++
    else if (depth > 0) depth -= '(<[{'.includes(character) ? 1 : 0
    else if (character === ',' || character === '(') {
      types.unshift(name.slice(at + 1, end).trim())
      end = at
      if (character === '(') return types
    }
  }
  return []
}

export function isPointerType(type: string): boolean {
  return /\*(?: ?(?:const|_{0,2}restrict_{0,2})){0,2}$/.test(type)
}

/** A value of up to 8 bytes, as its C++ type reads. */
export function scalarText(value: bigint, size: number, type: string | null): string {
  const view = new DataView(BigUint64Array.of(value).buffer)
  if (type === 'float' && size === 4) return String(Number(view.getFloat32(0, true).toPrecision(8)))
  if (type === 'double' && size === 8) return String(view.getFloat64(0, true))
  if (type && SIGNED.test(type)) return String(BigInt.asIntN(8 * size, value))
  return type && UNSIGNED.test(type) ? String(value) : hex(value)
}

function valueText(bytes: Uint8Array, type: string | null): string {
  if (bytes.length <= 8) return scalarText(littleEndian(bytes), bytes.length, type)
  const count = Math.ceil(bytes.length / 8)
  const words = Array.from({ length: Math.min(count, MOST_WORDS_SHOWN) }, (_, at) =>
    hex(littleEndian(bytes.subarray(8 * at, 8 * at + 8))),
  )
  return `{${words.join(', ')}${count > MOST_WORDS_SHOWN ? ', …' : ''}}`
}

/** A launch's arguments: their layout from the cubin, their types from the kernel's name, their values from the dump. */
export function argumentsOf(workspace: Workspace, kernel: CodeFunction, grid: Grid): Argument[] {
  if (!('cubin' in kernel.origin)) return []
  const parameters = kernel.origin.cubin.attributes(kernel.origin.entry)?.parameters ?? []
  const named = parameterTypes(workspace.services.demangle(kernel.name ?? ''))
  // A parameter pack, or a name that is only outlined, does not list them one by one.
  const types = named.length === parameters.length && named[0] !== '…' ? named : []
  const memory = grid.parameters ? Uint8Array.from(readAll(grid.parameters)) : new Uint8Array()
  return parameters.map(({ offset, size }, index) => {
    const start = offset - grid.parametersOffset
    const bytes = start >= 0 && start + size <= memory.length ? memory.subarray(start, start + size) : null
    const type = types[index] ?? null
    return {
      index,
      type,
      size,
      offset: hex(offset),
      value: bytes && hex(littleEndian(bytes)),
      text: bytes && valueText(bytes, type),
      confidence: bytes && 'recorded',
    }
  })
}
