import { memorySource } from '../../parsers/bytes/byte-source'
import { lazy, remember } from '../../parsers/lazy'
import type { LaunchEvent } from '../../parsers/record/events'
import type { ProcessRecord } from '../../parsers/record/record'
import { abiOf } from '../isa/abi'
import { argumentsOf } from '../machine/dump/arguments'
import type { Argument } from '../model/arguments'
import { type HostSite, isLibraryPath } from '../model/host-frames'
import type { CodeFunction } from '../workspace/code/catalog'
import { allFunctions } from '../workspace/code/names'
import type { Input } from '../workspace/inputs/input'
import type { Workspace } from '../workspace/workspace'
import { Buffers } from './buffers'
import { NativeFrames } from './native-frames'
import { Followers, unfinishedEvents } from './ordering'
import { RecordedCode } from './recorded-code'
import { siteInSource } from './guessed-lines/only-call'
import { Stacks } from './stacks'
import { type LaunchStep, type Step, Timeline } from './timeline'

/**
 * Answers questions about one record, and links its kernels to their code and its stacks to source lines. A damaged
 * record makes it throw an `InputError`.
 */
export class History {
  readonly timeline: Timeline
  readonly buffers: Buffers
  readonly stacks: Stacks
  private readonly code: RecordedCode

  constructor(
    readonly workspace: Workspace,
    readonly input: Input,
    readonly record: ProcessRecord,
  ) {
    this.timeline = new Timeline(record)
    this.buffers = new Buffers(record)
    this.stacks = new Stacks(workspace, record, new NativeFrames(workspace, () => this.ownFiles()))
    this.code = new RecordedCode(workspace, input, record)
  }

  private readonly unfinished = lazy(() => unfinishedEvents(this.timeline))

  /** False for a step that the host saw finish, and which therefore neither faulted nor hangs. */
  mayBeRunning({ index }: Step): boolean {
    return this.unfinished().has(index)
  }

  /** The steps that may be running or queued, earliest first. */
  readonly pendingSteps = lazy(() => [...this.timeline.stepsOf([...this.unfinished()].reverse())])

  private readonly nonBlockingStreams = lazy(() => {
    const made = this.timeline.events.flatMap((event) => (event.kind === 'streamCreate' ? event : []))
    const latest = new Map(made.map((event) => [event.stream, event]))
    return new Set([...latest.values()].filter(({ isNonBlocking }) => isNonBlocking).map(({ stream }) => stream))
  })

  followersOf(step: Step): Followers {
    return new Followers(this.timeline, this.nonBlockingStreams(), step)
  }

  /** Gives the mangled name of a launch's kernel. */
  kernelOf({ kernel }: LaunchEvent): string | null {
    return this.record.definitions.kernel(kernel).name
  }

  private readonly kernelsByName = lazy(() => {
    const byName = new Map<string | null, CodeFunction[]>()
    for (const fn of allFunctions(this.workspace))
      if (fn.kind === 'kernel' && fn.name !== null) remember(byName, fn.name, () => []).push(fn)
    return byName
  })

  /**
   * Finds the code that a launch ran. The copy in a dump is preferred, because its relocations are applied. But Triton
   * gives all variants of a kernel the same name, and then only the record shows which variant ran.
   */
  functionOf(launch: LaunchEvent): CodeFunction | null {
    const name = this.kernelOf(launch)
    const { parameters } = this.record.definitions.kernel(launch.kernel)
    const fits = ({ origin }: CodeFunction): boolean => {
      const own = 'cubin' in origin ? origin.cubin.attributes(origin.entry)?.parameters : null
      return !own || (own.length === parameters.length && own.every(({ size }, nth) => size === parameters[nth]!.size))
    }
    const only = (all: readonly CodeFunction[]): CodeFunction | null => (all.length === 1 ? all[0]! : null)
    const open = (this.kernelsByName().get(name) ?? []).filter(fits)
    return (
      only(open.filter(({ module }) => module.input.dump)) ??
      only(this.code.functionsIn(launch.code).filter((fn) => fn.name === name && fits(fn))) ??
      only(open)
    )
  }

  /** Decodes a launch's arguments. The list is empty if the kernel's code is not available. */
  argumentsOf(launch: LaunchEvent): Argument[] {
    const fn = this.functionOf(launch)
    const parametersOffset = abiOf(fn?.arch ?? null)?.firstParameter
    if (!fn || parametersOffset === undefined) return []
    return argumentsOf(this.workspace, fn, { parameters: memorySource(launch.parameters), parametersOffset })
  }

  /** Lists the user's own source files that appear in the line info of the open kernels. */
  readonly ownFiles = lazy(() => {
    const kernels = [...this.kernelsByName().values()].flat()
    const cubins = new Set(kernels.flatMap(({ origin }) => ('cubin' in origin ? origin.cubin : [])))
    return [...new Set([...cubins].flatMap((cubin) => cubin.sourceFiles()))].filter((path) => !isLibraryPath(path))
  })

  /** Finds where the program requested a step. For a node of a CUDA graph, that is where the node was captured. */
  siteOf({ event }: Step): HostSite {
    const site = this.stacks.siteOf(event)
    return siteInSource(this, event, event.kind === 'launch' ? withoutStub(site, this.nameOf({ event })) : site)
  }

  /** Gives the demangled name of a launch's kernel. */
  nameOf({ event }: Pick<LaunchStep, 'event'>): string | null {
    const name = this.kernelOf(event)
    return name && this.workspace.services.demangle(name)
  }
}

/**
 * Marks a kernel's host stub as not the user's own code. nvcc generates a stub with the kernel's name, and its line is
 * that of the kernel's definition, not of the launch.
 */
function withoutStub(site: HostSite, kernel: string | null): HostSite {
  const isStub = (name: string | null, file: string | null): boolean =>
    name !== null && !file?.endsWith('.py') && (name === kernel || Boolean(kernel?.startsWith(`${name}(`)))
  return {
    ...site,
    frames: site.frames.map((each) => (isStub(each.function, each.file) ? { ...each, isOwn: false } : each)),
  }
}

const opened = new WeakMap<Input, History>()

export function historyOf(workspace: Workspace, input: Input): History | null {
  const { record } = input
  const known = opened.get(input)
  if (!record || known?.workspace === workspace) return known ?? null
  opened.set(input, new History(workspace, input, record))
  return opened.get(input)!
}
