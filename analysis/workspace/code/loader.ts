import { remember } from '../../../parsers/lazy'
import type { ListedFunction } from '../../../parsers/listing/listing'
import { undecodedInstruction } from '../../../parsers/sass/instruction'
import { type Instruction, INSTRUCTION_SIZE, type SassFunction } from '../../../parsers/sass/model'
import { abiOf } from '../../isa/abi'
import type { CodeCatalog, CodeFunction } from './catalog'
import { type Disassembler, NoDisassembly } from './disassembler'
import { type ListingMatch, matchListing } from './listing-match'

export interface LoadedCode {
  /** If neither a listing nor a disassembler could supply the instructions, every one is `UNDECODED`. */
  sass: SassFunction
  /** The listing or the disassembler that the text came from. */
  textFrom: string | null
  /** Why some or all of the text is lacking. */
  missing: NoDisassembly | null
  /** Listings that were refused, or could be checked only in part. */
  warnings: string[]
}

interface Candidate {
  input: string
  listed: ListedFunction
  match: ListingMatch
}

const MOST_KEPT = 32

/** Gets a function's instructions: from a listing that matches its bytes, or else from the disassembler. */
export class CodeLoader {
  private readonly kept = new Map<CodeFunction, Promise<LoadedCode>>()

  constructor(
    private readonly catalog: CodeCatalog,
    private readonly disassembler: Disassembler,
    private readonly signal?: AbortSignal,
  ) {}

  async load(fn: CodeFunction): Promise<LoadedCode> {
    return (await this.loadAndKeep([fn]))[0]!
  }

  /** Loads functions and caches the most recent ones, so that the analyses memoised on them survive too. */
  loadAndKeep(functions: readonly CodeFunction[]): Promise<LoadedCode[]> {
    const missing = [...new Set(functions)].filter((fn) => !this.kept.has(fn))
    const batch = this.loadMany(missing)
    const loading = functions.map((fn) => {
      const one = this.kept.get(fn) ?? batch.then((loaded) => loaded[missing.indexOf(fn)]!)
      this.kept.delete(fn)
      this.kept.set(fn, one)
      return one
    })
    for (const fn of this.kept.keys()) if (this.kept.size > MOST_KEPT) this.kept.delete(fn)
    return Promise.all(loading)
  }

  /** Calls the disassembler once for each architecture, and keeps nothing. */
  async loadMany(functions: readonly CodeFunction[]): Promise<LoadedCode[]> {
    const results = new Map<CodeFunction, LoadedCode>()
    const waiting = new Map<number, { fn: CodeFunction; code: Uint8Array; candidates: Candidate[] }[]>()
    for (const fn of functions) {
      if ('listed' in fn.origin) {
        results.set(fn, { sass: fn.origin.listed, textFrom: fn.module.input.name, missing: null, warnings: [] })
        continue
      }
      const { cubin, entry } = fn.origin
      const saved = fn.module.embedded?.savedInstructions?.(cubin.functions().indexOf(entry))
      if (saved) {
        results.set(fn, { sass: describe(fn, saved), textFrom: fn.module.input.name, missing: null, warnings: [] })
        continue
      }
      const code = cubin.code(entry)
      const candidates = this.listingsOf(fn, code)
      const exact = candidates.find(({ match, listed }) => match.fit === 'exact' && listed.complete)
      if (exact) results.set(fn, fromListing(fn, exact))
      else remember(waiting, cubin.arch, () => []).push({ fn, code, candidates })
    }

    for (const [arch, batch] of waiting) {
      const gaps = new Map<number, NoDisassembly>()
      const decoded = await this.disassemble(
        arch,
        batch.map(({ code }) => code),
        gaps,
      )
      batch.forEach(({ fn, candidates }, index) => {
        const loaded =
          decoded instanceof NoDisassembly
            ? withoutDisassembler(fn, candidates, decoded)
            : this.fromDisassembler(fn, candidates, decoded[index]!, gaps.get(index) ?? null)
        results.set(fn, { ...loaded, warnings: [...refusals(fn, candidates), ...loaded.warnings] })
      })
    }
    return functions.map((fn) => results.get(fn)!)
  }

  /** If the disassembler left gaps, a complete listing is preferred, even one that could be checked only in part. */
  private fromDisassembler(
    fn: CodeFunction,
    candidates: Candidate[],
    instructions: Instruction[],
    missing: NoDisassembly | null,
  ): LoadedCode {
    const whole = candidates.find(({ match, listed }) => match.fit !== 'refused' && listed.complete)
    if (missing && whole) return fromListing(fn, whole)
    return { sass: describe(fn, instructions), textFrom: this.disassembler.name, missing, warnings: [] }
  }

  private async disassemble(
    arch: number,
    pieces: Uint8Array[],
    gaps: Map<number, NoDisassembly>,
  ): Promise<Instruction[][] | NoDisassembly> {
    try {
      return await this.disassembler.disassemble(arch, pieces, this.signal, (piece, why) => gaps.set(piece, why))
    } catch (error) {
      if (error instanceof NoDisassembly) return error
      throw error
    }
  }

  private listingsOf(fn: CodeFunction, code: Uint8Array): Candidate[] {
    return this.catalog.modules
      .filter((module) => module.embedded === null)
      .flatMap(({ input }) =>
        (input.listing ?? []).filter(({ name }) => name === fn.name).map((listed) => ({ input, listed })),
      )
      .filter(({ listed }) => listed.complete || listed.loadAddress === null)
      .map(({ input, listed }) => ({
        input: input.name,
        listed,
        match: matchListing(listed, { ...describe(fn, []), code }),
      }))
  }
}

function describe({ origin }: CodeFunction, instructions: Instruction[]): SassFunction {
  return 'cubin' in origin ? origin.cubin.describe(origin.entry, instructions) : origin.listed
}

function fromListing(fn: CodeFunction, { input, listed, match }: Candidate): LoadedCode {
  const warning = `${input} has no encodings, so it was checked against the code only by its length, guards and registers`
  return {
    sass: { ...describe(fn, listed.instructions), complete: listed.complete },
    textFrom: input,
    missing: null,
    warnings: match.fit === 'shape' ? [warning] : [],
  }
}

function withoutDisassembler(fn: CodeFunction, candidates: Candidate[], missing: NoDisassembly): LoadedCode {
  const usable = candidates.filter(({ match }) => match.fit !== 'refused')
  const best = usable.find(({ listed }) => listed.complete) ?? usable[0]
  // Code from before sm_70 is shown but never analysed, so an inexact match of its listing needs no warning.
  if (best && !abiOf(fn.arch)) return { ...fromListing(fn, best), warnings: [] }
  if (best) return { ...fromListing(fn, best), missing: best.listed.complete ? null : missing }
  const count = Math.floor(fn.size / INSTRUCTION_SIZE)
  const blanks = Array.from({ length: count }, (_, index) => undecodedInstruction(index * INSTRUCTION_SIZE))
  return { sass: describe(fn, blanks), textFrom: null, missing, warnings: [] }
}

/**
 * Warns of listings that do not match the code. A listing of a fat binary shows a function once per architecture, so an
 * input gets a warning only if none of its versions matches.
 */
function refusals(fn: CodeFunction, candidates: Candidate[]): string[] {
  const reasons = new Map<string, string>()
  for (const { input, listed, match } of candidates)
    if (match.fit === 'refused' && (!reasons.has(input) || listed.arch === fn.arch)) reasons.set(input, match.because)
  for (const { input, match } of candidates) if (match.fit !== 'refused') reasons.delete(input)
  return [...reasons].map(
    ([input, because]) => `${input} was not used for ${fn.name}, as it is from another build: ${because}`,
  )
}

/** An instruction's 128 bits, if the input has them. */
export function machineWord({ origin }: CodeFunction, sass: SassFunction, offset: number): Uint8Array | null {
  const word =
    sass.code?.subarray(offset, offset + INSTRUCTION_SIZE) ??
    ('listed' in origin ? origin.listed.encodings.get(offset) : undefined)
  return word?.length === INSTRUCTION_SIZE ? word : null
}
