import type { Selection } from '../../analysis/workspace/code/selection'
import { type Invocation, type OptionSpec, UsageError } from './command'

export const SELECTION_OPTIONS: Record<string, OptionSpec> = {
  arch: { value: 'ARCH', multiple: true, help: 'Only code for this architecture, such as sm_90' },
  kernel: { value: 'TEXT', multiple: true, help: 'Only functions with this in their name, mangled or not' },
}

export function archNumber(name: string): number {
  const number = /^(?:sm_?)?(\d{2,3})[af]?$/i.exec(name.trim())?.[1]
  if (!number) throw new UsageError(`--arch takes a name such as sm_90, not "${name}"`)
  return Number(number)
}

export function selectionOf(invocation: Invocation): Selection {
  const archs = invocation
    .list('arch')
    .flatMap((list) => list.split(','))
    .map(archNumber)
  return { archs, kernels: invocation.list('kernel') }
}
