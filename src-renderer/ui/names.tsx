import type { ReactElement } from 'react'
import { useFunctionName, useInputName } from '../state/names'

export function FunctionName({ name }: { name: string | null }): ReactElement {
  return <span title={name ?? undefined}>{useFunctionName()(name)}</span>
}

/** Shows the short name of an input, or of a module in one. */
export function InputName({ name }: { name: string }): ReactElement {
  return <span title={name}>{useInputName()(name)}</span>
}
