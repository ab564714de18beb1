import { Cubin, type CubinFunction } from '../../../parsers/cubin/cubin'
import { InputError, Losses, unlessDamaged } from '../../../parsers/errors'
import { lazy } from '../../../parsers/lazy'
import type { ListedFunction } from '../../../parsers/listing/listing'
import { INSTRUCTION_SIZE, type LocalFunction, type SassFunction, type SourceFrame } from '../../../parsers/sass/model'
import { type FunctionId, isLeftOut } from '../../model/claims'
import type { EmbeddedCubin, Input } from '../inputs/input'

/** A cubin, or the functions of a listing. */
export interface CodeModule {
  id: string
  input: Input
  /** The input's name, followed by the cubin's label if the cubin is embedded in it. */
  label: string
  arch: number | null
  /** Null for a listing. */
  embedded: EmbeddedCubin | null
  /** Reads the module on first use, and throws an `InputError` that names it if it is damaged. */
  functions(): CodeFunction[]
  /** Reads the module anew and does not keep it, since all the modules of a library do not fit in memory. */
  readFunctions(): CodeFunction[]
  /** Whether the line info of its functions has been read, so that asking for more of it costs little. */
  hasReadLines: boolean
  /** The parts that have been found damaged so far, each with the module's label. */
  losses(): string[]
}

/** A function that is known to exist. Its instructions come from the `CodeLoader`. */
export interface CodeFunction {
  id: FunctionId
  module: CodeModule
  /** The mangled name. */
  name: string | null
  arch: number | null
  kind: SassFunction['kind']
  /** The size of the code in bytes. */
  size: number
  /** Where the function was loaded, if the input says. */
  address: bigint | null
  localFunctions: LocalFunction[]
  origin: { cubin: Cubin; entry: CubinFunction } | { listed: ListedFunction }
  /** Gives an instruction's source locations, the innermost inlined one first. Empty without line info. */
  frames(offset: number): SourceFrame[]
}

export interface CodeLocation {
  fn: CodeFunction
  offset: number
}

/** All the code in the inputs. Ids depend only on the inputs and their order, so any worker finds the same ones. */
export class CodeCatalog {
  readonly modules: CodeModule[] = []

  constructor(inputs: readonly Input[]) {
    for (const input of inputs) {
      for (const embedded of input.cubins ?? [])
        this.modules.push(cubinModule(`${this.modules.length}`, input, embedded))
      if (input.listing) this.modules.push(listingModule(`${this.modules.length}`, input, input.listing))
    }
  }

  function(id: FunctionId): CodeFunction {
    if (isLeftOut(id))
      throw new InputError(
        'mismatch',
        "the case was saved without this function's code; open the file that it came from",
      )
    const [module, index] = id.split('.').map(Number)
    const fn = this.modules[module!]?.functions()[index!]
    if (!fn) throw new InputError('mismatch', `the open inputs have no function ${id}`)
    return fn
  }
}

function cubinModule(id: string, input: Input, embedded: EmbeddedCubin): CodeModule {
  const label = embedded.label === null ? input.name : `${input.name}, ${embedded.label}`
  const lost = new Losses()
  const losses = (): string[] => lost.list().map((loss) => `${label}: ${loss}`)
  function read(isKept: boolean): CodeFunction[] {
    const cubin = new Cubin(embedded.open(), lost)
    return cubin.functions().map((entry, index) => ({
      id: `${id}.${index}`,
      module,
      name: entry.name,
      arch: cubin.arch,
      kind: entry.kind,
      size: entry.section.size,
      address: entry.address,
      localFunctions: entry.localFunctions,
      origin: { cubin, entry },
      frames(offset) {
        module.hasReadLines ||= isKept
        return cubin.frames(entry, offset)
      },
    }))
  }
  const readFunctions = (isKept = false): CodeFunction[] =>
    unlessDamaged(
      () => read(isKept),
      (error) => {
        throw error.about(label)
      },
    )
  const functions = lazy(() => readFunctions(true))
  const module: CodeModule = {
    id,
    input,
    label,
    arch: embedded.arch,
    embedded,
    functions,
    readFunctions,
    hasReadLines: false,
    losses,
  }
  return module
}

function listingModule(id: string, input: Input, listing: ListedFunction[]): CodeModule {
  const functions = lazy(() =>
    listing.map((listed, index): CodeFunction => ({
      id: `${id}.${index}`,
      module,
      name: listed.name,
      arch: listed.arch,
      kind: listed.kind,
      size: (listed.instructions.at(-1)?.offset ?? 0) + INSTRUCTION_SIZE,
      address: listed.loadAddress,
      localFunctions: listed.localFunctions,
      origin: { listed },
      frames: (offset) => listed.frames.get(offset) ?? [],
    })),
  )
  const archs = new Set(listing.map(({ arch }) => arch))
  const arch = archs.size === 1 ? listing[0]!.arch : null
  const module: CodeModule = {
    id,
    input,
    label: input.name,
    arch,
    embedded: null,
    functions,
    readFunctions: functions,
    hasReadLines: true,
    losses: () => [],
  }
  return module
}
