import { readAll } from '../../parsers/bytes/byte-source'
import { viewOf } from '../../parsers/bytes/cursor'
import { hex } from '../../parsers/bytes/hex'
import { Cubin } from '../../parsers/cubin/cubin'
import { InputError, unlessDamaged } from '../../parsers/errors'
import { codeAddressOperand } from '../../parsers/sass/instruction'
import type { Instruction, SassFunction } from '../../parsers/sass/model'
import type { FunctionId } from '../model/claims'
import type { Workspace } from '../workspace/workspace'
import { functionsOf } from './audit/audit-worker'

export interface Extractable {
  kind: 'cubin' | 'ptx'
  /** The part's index among those of its kind. For a cubin, this is its module's id. */
  index: number
  /** The name of the input that holds the part. */
  input: string
  /** Where the part is in the input, or null if it is the whole input. */
  label: string | null
  arch: number | null
}

/**
 * Hands out what is inside the open inputs. The caller writes the files, so that a web page cannot use this to write
 * any.
 */
export interface ExtractWorker {
  extractables(): Promise<Extractable[]>
  /** Gives a cubin's bytes, and the PTX that it embeds if it was built with line info. */
  extractCubin(index: number): Promise<{ bytes: Uint8Array; ptx: string | null }>
  extractPtx(index: number): Promise<string>
  extractListing(ids: FunctionId[]): Promise<string>
}

export function extractWorker(open: () => Promise<Workspace>): ExtractWorker {
  return {
    async extractables() {
      const { catalog, inputs } = await open()
      return [
        ...catalog.modules.flatMap(({ embedded, arch, input }, index): Extractable[] =>
          embedded ? [{ kind: 'cubin', index, input: input.name, label: embedded.label, arch }] : [],
        ),
        ...inputs
          .flatMap(({ ptx = [], name }) => ptx.map(({ label, arch }) => ({ input: name, label, arch })))
          .map((part, index): Extractable => ({ kind: 'ptx', index, ...part })),
      ]
    },

    async extractCubin(index) {
      const source = (await open()).catalog.modules[index]!.embedded!.open()
      return {
        bytes: readAll(source),
        ptx: unlessDamaged(
          () => new Cubin(source).embeddedPtx(),
          () => null,
        ),
      }
    },

    extractPtx: async (index) => (await open()).inputs.flatMap(({ ptx = [] }) => ptx)[index]!.text(),

    async extractListing(ids) {
      const workspace = await open()
      const loaded = await workspace.loader.loadMany([...functionsOf(workspace, ids)])
      // A function with only a few unknown words is still listed, with those words beside their bytes.
      const missing = loaded.find((each) => each.missing && (each.textFrom === null || !each.sass.complete))?.missing
      if (missing) throw new InputError('unsupported', `no listing was written: ${missing.message}`)
      return loaded.map(({ sass }) => listingText(sass)).join('')
    },
  }
}

const TEXT_WIDTH = 64
const INDENT = ' '.repeat(8)

/** A name from a binary may hold anything, and must stay one word on one line. */
const asWord = (name: string): string => name.replace(/[^\w$.]/g, '_')
const labelOf = (offset: number): string => `.L_${hex(offset)}`

function indirectTargets(instruction: Instruction): readonly number[] {
  return codeAddressOperand(instruction) ? [] : (instruction.targets ?? [])
}

/** Lists a function as cuobjdump does, with nvdisasm's annotations for what that text alone would lose. */
export function listingText(fn: SassFunction): string {
  const name = asWord(fn.name ?? '')
  const words = viewOf(fn.code ?? new Uint8Array())
  const encoding = (at: number): string =>
    at + 8 > words.byteLength ? '' : `/* 0x${words.getBigUint64(at, true).toString(16).padStart(16, '0')} */`
  const locals = new Map(fn.localFunctions.map((local) => [local.offset, asWord(local.name)]))
  const labelled = new Set(fn.instructions.flatMap(indirectTargets))

  const lines = [
    `\tcode for sm_${fn.arch}`,
    `\t\tFunction : ${name}`,
    fn.kind === 'kernel' ? `\t.other\t${name},@"STO_CUDA_ENTRY"` : `\t.size\t${name},${words.byteLength}`,
  ]
  for (const instruction of fn.instructions) {
    const { offset, text } = instruction
    if (locals.has(offset)) lines.push(`${locals.get(offset)}:`)
    if (labelled.has(offset)) lines.push(`${labelOf(offset)}:`)
    const targets = indirectTargets(instruction).map(labelOf)
    const note = targets.length > 0 ? ` (*"BRANCH_TARGETS ${targets.join(',')}"*)` : ''
    const start = `${INDENT}/*${offset.toString(16).padStart(4, '0')}*/  ${`${text}${note} ;`.padEnd(TEXT_WIDTH)} `
    lines.push(start + encoding(offset), ' '.repeat(start.length) + encoding(offset + 8))
  }
  return `${lines.join('\n')}\n\n`
}
