import { readAll } from '../../../../parsers/bytes/byte-source'
import { hex, littleEndian } from '../../../../parsers/bytes/hex'
import type { Grid } from '../../../../parsers/cuda-core/launches'
import { lazy } from '../../../../parsers/lazy'
import type { PtxFunction, PtxVariable } from '../../../../parsers/ptx/model'
import { wellFormedFunctions } from '../../../../parsers/ptx/ptx'
import { INSTRUCTION_SIZE } from '../../../../parsers/sass/model'
import { type Field, kernelParameters, plainType, sizeOfType, structFields } from '../../../../parsers/source/cuda'
import { runtimeParameters } from '../../../../parsers/source/triton'
import { splitList } from '../../../../parsers/text/lists'
import type { Argument } from '../../../model/arguments'
import type { CodeFunction } from '../../../workspace/code/catalog'
import type { Workspace } from '../../../workspace/workspace'
import { tritonNames } from './triton-names'
import { borneOut, wordsAtUses } from './uses'
import { bytesOf, isPointerType, LOWEST_POINTER, scalarText } from './values'

const WORD = 8
const MOST_WORDS_SHOWN = 8

/** The types between the last pair of parentheses of a demangled name. */
export function parameterTypes(name: string): string[] {
  const open = name.endsWith(')') ? parameterListStart(name) : -1
  return open < 0 ? [] : splitList(name, open).items
}

function parameterListStart(name: string): number {
  for (let at = name.length - 1, depth = 0; at >= 0; at--) {
    if (name[at] === ')') depth++
    else if (name[at] === '(' && --depth === 0) return at
  }
  return -1
}

/** Gives a parameter's type as far as PTX tells it. PTX keeps no signs, and only newer compilers mark a pointer. */
function typeInPtx({ type, isPointer }: PtxVariable, { size, value }: Argument): string | null {
  if (isPointer) return 'void*'
  if (type.startsWith('f')) return { f32: 'float', f64: 'double' }[type] ?? null
  const number = BigInt.asIntN(64, BigInt(value ?? 0))
  const mayBePointer = size === 8 && (number === 0n || number >= LOWEST_POINTER)
  return type.slice(1) !== String(8 * size!) || mayBePointer ? null : `i${8 * size!}`
}

function embeddedPtxOf({ origin, name }: CodeFunction): PtxFunction | null {
  const text = 'cubin' in origin ? origin.cubin.embeddedPtx() : null
  return text === null || name === null ? null : (wellFormedFunctions(text, name)[0] ?? null)
}

/** Embedded PTX has lost its `.loc` lines, but the cubin has both a PTX line and a source line for each instruction. */
function sourceOfPtx(kernel: CodeFunction, lines: readonly string[]): (ptxLine: number) => string {
  const texts = lazy(() => {
    const { origin, size } = kernel
    const offsets = Array.from({ length: size / INSTRUCTION_SIZE }, (_, nth) => nth * INSTRUCTION_SIZE)
    return new Map(
      offsets.map((offset) => [
        'cubin' in origin && origin.cubin.ptxLine(origin.entry, offset),
        lines[(kernel.frames(offset).at(-1)?.line ?? 0) - 1],
      ]),
    )
  })
  return (ptxLine) => texts().get(ptxLine) ?? ''
}

/**
 * Gives the parameters as the kernel's source declares them. The list is empty unless the file is found and they fit
 * the cubin's.
 */
function declared(
  workspace: Workspace,
  kernel: CodeFunction,
  known: Argument[],
  ptx: () => PtxFunction | null,
): { name: string | null; type?: string; fields?: Field[] | null }[] {
  const { file = null, line = null } = kernel.frames(0).at(-1) ?? {}
  const lines = file === null ? undefined : workspace.services.findSource(file)?.lines
  if (!lines || line === null) return []
  const name =
    /^(?:void )?(?:\(anonymous namespace\)::|\w+::)*(\w+)/.exec(workspace.services.demangle(kernel.name ?? ''))?.[1] ??
    ''
  const textAt = sourceOfPtx(kernel, lines)
  const wordsOf = (_: unknown, nth: number): Set<string> => wordsAtUses(ptx()!, nth, textAt)
  const checked = (names: (string | null)[]): (string | null)[] => (ptx() ? borneOut(names, names.map(wordsOf)) : names)
  if (file!.endsWith('.py')) {
    const names = runtimeParameters(lines, name, line)
    return names ? checked(tritonNames(names, known, ptx(), textAt)).map((each) => ({ name: each })) : []
  }
  const parameters = kernelParameters(lines, name, line)?.map((each) =>
    each.length === null ? each : { ...each, type: `${each.type}*` },
  )
  const fits =
    parameters?.length === known.length &&
    parameters.every(({ type }, nth) => {
      const { size, type: built } = known[nth]!
      return (
        (sizeOfType(type) ?? size) === size &&
        !(built && sizeOfType(type) && sizeOfType(plainType(built)) && isPointerType(type) !== isPointerType(built))
      )
    })
  if (!fits) return []
  const names = checked(parameters.map((each) => each.name))
  return parameters.map((each, nth) =>
    names[nth] === each.name
      ? { ...each, fields: sizeOfType(each.type) ? null : structFields(lines, each.type, known[nth]!.size!) }
      : { name: null },
  )
}

/** Adds an argument's text, and the fields of a struct. A struct whose layout is not known is cut into 8-byte words. */
function spelledOut(argument: Argument, layout: Field[] | null): Argument {
  const { size, type, value } = argument
  if (value === null) return argument
  const words = Array.from({ length: size! > WORD ? Math.ceil(size! / WORD) : 0 }, (_, nth) => ({
    name: null,
    type: null,
    byte: WORD * nth,
    size: Math.min(WORD, size! - WORD * nth),
  }))
  const fields = (layout ?? words).map((field) => ({
    ...field,
    name: field.name?.slice(1) ?? null,
    text: scalarText(bytesOf(argument, field.byte, field.size)!, field.size, field.type),
  }))
  const shown = fields.slice(0, MOST_WORDS_SHOWN).map(({ name, text }) => (name ? `${name} = ${text}` : text))
  const text =
    fields.length > 0
      ? `{${shown.join(', ')}${fields.length > shown.length ? ', …' : ''}}`
      : scalarText(BigInt(value), size!, type)
  return { ...argument, text, fields }
}

/**
 * A launch's arguments: their layout from the cubin, their values from the dump, their names from the source, and their
 * types from the kernel's name, or else the source or the embedded PTX.
 */
export function argumentsOf(
  workspace: Workspace,
  kernel: CodeFunction,
  grid: Pick<Grid, 'parameters' | 'parametersOffset'>,
): Argument[] {
  if (!('cubin' in kernel.origin)) return []
  const parameters = kernel.origin.cubin.attributes(kernel.origin.entry)?.parameters ?? []
  const named = parameterTypes(workspace.services.demangle(kernel.name ?? ''))
  // A name with a parameter pack, or one that is given only in outline, does not list the types one by one.
  const types = named.length === parameters.length && named[0] !== '…' ? named : []
  const memory = grid.parameters ? Uint8Array.from(readAll(grid.parameters)) : new Uint8Array()
  const known = parameters.map(({ offset, size }, index): Argument => {
    const start = offset - grid.parametersOffset
    const bytes = start >= 0 && start + size <= memory.length ? memory.subarray(start, start + size) : null
    return {
      index,
      name: null,
      type: types[index] ?? null,
      size,
      offset: hex(offset),
      value: bytes && hex(littleEndian(bytes)),
      text: null,
      fields: [],
      confidence: bytes && 'recorded',
    }
  })
  const ptx = lazy(() => embeddedPtxOf(kernel))
  const inSource = declared(workspace, kernel, known, ptx)
  return known.map((argument, index) => {
    const { name = null, type, fields = null } = inSource[index] ?? {}
    const inPtx = (): string | null =>
      ptx()?.parameters.length === known.length ? typeInPtx(ptx()!.parameters[index]!, argument) : null
    return spelledOut({ ...argument, name, type: argument.type ?? type ?? inPtx() }, fields)
  })
}
