import type { Log } from '../../../parsers/logs/log'
import { type ExplainedFault, fact } from '../../model/facts'
import { isLibraryPath } from '../../model/host-frames'

/** The innermost frame in the user's own code, or else the innermost with a file. */
export function ownFrame<T extends { file: string | null }>(frames: readonly T[]): T | undefined {
  const placed = frames.filter(({ file }) => file !== null)
  return placed.find(({ file }) => !isLibraryPath(file!)) ?? placed[0]
}

/** The Python stack of the process that faulted, and the innermost frame of it that is the user's own. */
export function hostStackIn({ stacks, events }: Log, input: string): Partial<ExplainedFault> | undefined {
  const ofFault = stacks.filter(
    ({ origin }) => origin === null || events.length === 0 || events[0]!.origins.includes(origin),
  )
  // Python prints a process's main thread last, so the last stack is the one to use.
  const aborts = ofFault.filter(
    ({ kind, origin }) => kind === 'abort' && origin === ofFault.find((each) => each.kind === 'abort')!.origin,
  )
  const stack = aborts.at(-1) ?? ofFault[0]
  if (!stack) return undefined
  const frame = ownFrame(stack.frames)!
  const evidence = { kind: 'line', input, line: stack.line } as const
  return {
    hostFrames: stack.frames,
    facts: [fact('launchedAt', 'recorded', { frame, isAbort: stack.kind === 'abort' }, evidence)],
  }
}
