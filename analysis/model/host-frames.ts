import { briefName } from './brief-name'
import type { Fault, HostStep, KernelBuffer } from './faults'
import { sourcePlace } from './format'
import type { Frame, HostFrame } from './frames'

/**
 * Matches the paths of installed packages, Python's own files, the launcher scripts of packages, and the headers of the
 * system and the CUDA toolkit.
 */
const INSTALLED =
  /[/\\](?:site|dist)-packages[/\\]|[/\\]lib[/\\]python\d|^<(?:frozen|string)|\/bin\/[\w-]+$|^\/usr\/(?:include|lib)\/|\/include\/(?:cccl\/|cub\/|thrust\/|crt\/|cuda[\w/]*(?:\.h)?$)/
/** Matches the rest of the toolkit's headers, such as the one that defines `atomicAdd`, by where it is installed. */
const TOOLKIT = /\/targets\/\w+-linux\/include\/|^\/(?:usr\/local|opt)\/cuda[\d.-]*\//
/** Matches Julia's packages and libraries. Julia prints the paths of its base library with a leading `./`. */
const JULIA = /[/\\](?:\.julia[/\\]packages|julia[/\\](?:base|stdlib))[/\\]|^\.[/\\].*\.jl$/
/** Matches the files that Inductor, FX and nvcc generate, and those that packages download into a cache. */
const GENERATED = /\/\.cache\/|torchinductor|inductor_cache|torch_compile_cache|^<eval_with_key>|\/tmpxft_/
/** These packages only pass a call on to the GPU, so their lines say less than those of the model that calls them. */
const DISPATCHERS =
  /-packages[/\\](?:torch|triton|numba|numba_cuda|cupy|cuda|jax|jaxlib)[/\\]|[/\\]lib[/\\]python[\d.]+[/\\](?!site-|dist-)|^</

export const isLibraryPath = (path: string): boolean =>
  [INSTALLED, TOOLKIT, JULIA, GENERATED].some((each) => each.test(path))

/** Picks the innermost frame whose source was found, and prefers the user's own code to a library's. */
export function frameToShow(frames: readonly Frame[]): Frame | undefined {
  const found = frames.filter(({ text }) => text !== null)
  return found.find(({ file }) => !isLibraryPath(file ?? '')) ?? found[0]
}

/** The place in the host program that asked for a launch, a copy or an allocation. */
export interface HostSite {
  /** Innermost first. */
  frames: HostFrame[]
  /** True if autograd made the request, in the backward pass of the call in `frames`. */
  isBackward: boolean
  /**
   * True if the program has no debug info, so the line of the user's code was inferred from its source text or its host
   * machine code.
   */
  isGuessed?: boolean
}

/**
 * Finds the innermost Python frame of a library that the user's code called, such as a model's, skipping `DISPATCHERS`.
 * Null if there is none.
 */
export function libraryFrame(frames: readonly HostFrame[]): HostFrame | null {
  const own = frames.findIndex(({ isOwn }) => isOwn)
  const inner = (own < 0 ? frames : frames.slice(0, own)).filter(({ file }) => file?.endsWith('.py'))
  return inner.find(({ file }) => !DISPATCHERS.test(file!)) ?? null
}

/**
 * The frames to name for a stack: the user's innermost line and, since that is often in a helper, the line that called
 * it. If the whole program is in packages, a package's line is named.
 */
export function namedFrames(frames: readonly HostFrame[]): HostFrame[] {
  const [own, ...callers] = frames.filter(({ isOwn }) => isOwn)
  const first = own ?? libraryFrame(frames) ?? frames.find(({ file }) => file !== null)
  const caller = callers.find(({ file }) => file !== own!.file) ?? callers.find((each) => !isSameLine(each, own!))
  return first ? (caller ? [first, caller] : [first]) : []
}

/**
 * Reduces a stack to the frames that a report may name, innermost first. Every stack in a report is reduced in this
 * way, except the faulting launch's own.
 */
export function keptFrames(frames: readonly HostFrame[]): HostFrame[] {
  const kept = [libraryFrame(frames), ...namedFrames(frames)]
  return frames.filter((frame) => kept.includes(frame))
}

export const isSameLine = (a: HostFrame, b: HostFrame): boolean =>
  a.file === b.file && a.line === b.line && (a.file !== null || a.function === b.function)

export const distinctLines = (frames: readonly HostFrame[]): HostFrame[] =>
  frames.filter((frame, nth) => frames.findIndex((each) => isSameLine(each, frame)) === nth)

/** Formats a frame as `train.py:23`, or as its function's name if its file is unknown. */
export const frameText = (frame: HostFrame): string =>
  sourcePlace(frame) || briefName(frame.function ?? 'an unknown function')

export const DEED_LABELS: Record<HostStep['deed'], string> = {
  allocated: 'made',
  set: 'set',
  written: 'written',
  stored: '  its store',
  freed: 'freed',
  unmapped: 'given back',
  reused: 'reused',
  forward: 'forward',
  launched: 'launched',
  captured: 'captured',
  replayed: 'replayed',
}

export const hostStackTitle = ({ launchedFrom, hostFrames }: Fault): string =>
  !launchedFrom && hostFrames.some(({ file }) => file?.endsWith('.py')) ? 'Python stack' : 'Host stack'

export function bufferName({ argument, byte }: KernelBuffer, fault: Fault): string {
  const name = fault.arguments[argument]?.name ?? `argument ${argument}`
  return byte === null ? name : `${name}, byte ${byte}`
}
