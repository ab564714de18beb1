import { hexBytes } from '../../parsers/bytes/hex'
import { remember } from '../../parsers/lazy'
import { indexAtOffset } from '../../parsers/sass/instruction'
import { type SassFunction, UNDECODED } from '../../parsers/sass/model'
import { controlText } from '../isa/encoding'
import { controlOf, convergenceOf } from '../isa/opcodes'
import type { FunctionId } from '../model/claims'
import type { FunctionPlace } from '../model/findings'
import type { CodeFunction } from '../workspace/code/catalog'
import { machineWord } from '../workspace/code/loader'
import type { Workspace } from '../workspace/workspace'

export interface Branch {
  /** Instruction indices. */
  from: number
  to: number
  /** `rejoin` names where diverged lanes will meet again; control does not go there at once. */
  kind: 'branch' | 'call' | 'rejoin'
}

/**
 * A function for display. It has one array for each column, indexed by instruction, since that is much cheaper to send
 * than an object for each row.
 */
export interface ListingView extends FunctionPlace {
  offsets: number[]
  texts: string[]
  branches: Branch[]
  localFunctions: { index: number; name: string }[]
  files: string[]
  /**
   * The source file of each instruction's innermost frame, as an index into `files`, or -1 if it is unknown. `lines`
   * has the line numbers, or 0.
   */
  fileIndices: number[]
  lines: number[]
  /** True if one of the function's source files, or of its inlined callers', was found. */
  hasSource: boolean
  hasEncodings: boolean
  textFrom: string | null
  /** Why there is no text, or why it may be wrong. */
  warnings: string[]
}

export interface EncodingColumns {
  control: string[]
  /** The two 64-bit words, low first, as listings print them. */
  words: string[]
}

function branchesOf(sass: SassFunction): Branch[] {
  return sass.instructions.flatMap((instruction, from) => {
    const control = controlOf(instruction)
    const kind = convergenceOf(instruction).rejoins === 'opens' ? 'rejoin' : control === 'call' ? 'call' : 'branch'
    return ((control !== 'return' && instruction.targets) || [])
      .map((target): Branch => ({ from, to: indexAtOffset(sass, target), kind }))
      .filter(({ to }) => to >= 0 && to !== from)
  })
}

function sourceColumns(fn: CodeFunction, sass: SassFunction): Pick<ListingView, 'files' | 'fileIndices' | 'lines'> {
  const files = new Map<string, number>()
  const frames = sass.instructions.map(({ offset }) => fn.frames(offset)[0])
  const fileIndices = frames.map((frame) => (frame?.file ? remember(files, frame.file, () => files.size) : -1))
  return { files: [...files.keys()], fileIndices, lines: frames.map((frame) => frame?.line ?? 0) }
}

export async function listingView(workspace: Workspace, functionId: FunctionId): Promise<ListingView> {
  const fn = workspace.catalog.function(functionId)
  workspace.services.progress({ task: 'Disassembling', done: null, total: null })
  const { sass, textFrom, missing, warnings } = await workspace.loader.load(fn)
  const { instructions } = sass
  return {
    ...workspace.placeOf(fn),
    offsets: instructions.map(({ offset }) => offset),
    texts: instructions.map(({ opcode, text, offset }) => {
      const word = opcode === UNDECODED ? machineWord(fn, sass, offset) : null
      return word ? `${UNDECODED} ${hexBytes(word)}` : text
    }),
    branches: branchesOf(sass),
    localFunctions: sass.localFunctions
      .map(({ offset }) => ({
        index: indexAtOffset(sass, offset),
        name: workspace.functionNameAt({ fn, offset }) ?? '',
      }))
      .filter(({ index }) => index >= 0),
    ...sourceColumns(fn, sass),
    hasSource: instructions.some(({ offset }) =>
      fn.frames(offset).some(({ file }) => file && workspace.services.findSource(file)),
    ),
    hasEncodings: instructions.some(({ offset }) => machineWord(fn, sass, offset)),
    textFrom,
    warnings: missing
      ? [`${textFrom ? 'Some instructions have no' : 'There is no instruction'} text: ${missing.message}`, ...warnings]
      : warnings,
  }
}

export async function encodingColumns(workspace: Workspace, functionId: FunctionId): Promise<EncodingColumns> {
  const fn = workspace.catalog.function(functionId)
  const { sass } = await workspace.loader.load(fn)
  const words = sass.instructions.map(({ offset }) => machineWord(fn, sass, offset))
  const half = (bytes: Uint8Array): string => hexBytes(Uint8Array.from(bytes).reverse())
  return {
    control: words.map((word) => (word ? controlText(word) : '')),
    words: words.map((word) => (word ? `${half(word.subarray(0, 8))} ${half(word.subarray(8))}` : '')),
  }
}
