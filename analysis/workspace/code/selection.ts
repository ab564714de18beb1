import { InputError } from '../../../parsers/errors'
import { ascending } from '../../../parsers/sorted'
import { archName, listed } from '../../model/format'

/** Which code to work on. An empty list selects everything. */
export interface Selection {
  archs: number[]
  /** Parts of a name, mangled or demangled. */
  kernels: string[]
}

export const EVERYTHING: Selection = { archs: [], kernels: [] }

/** Code whose architecture is not known is always selected. */
export function selectsArch({ archs }: Selection, arch: number | null): boolean {
  return archs.length === 0 || arch === null || archs.includes(arch)
}

export function selectsName({ kernels }: Selection, name: string | null, demangle: (name: string) => string): boolean {
  if (kernels.length === 0) return true
  return name !== null && kernels.some((part) => name.includes(part) || demangle(name).includes(part))
}

/** Why a selection is empty, given the architectures that the inputs have code for. */
export function nothingSelected(selection: Selection, present: readonly (number | null)[]): InputError {
  const names = (archs: readonly (number | null)[]): string =>
    listed([...new Set(archs.filter((arch) => arch !== null))].sort(ascending).map((arch) => archName(arch)!))
  if (present.length > 0 && !present.some((arch) => selectsArch(selection, arch)))
    return new InputError(
      'mismatch',
      `there is no code for ${names(selection.archs)}; the inputs have ${names(present)}`,
    )
  if (present.length > 0 && selection.kernels.length > 0)
    return new InputError(
      'mismatch',
      `no function has "${selection.kernels.join('" or "')}" in its name; give --kernel a shorter part`,
    )
  return new InputError(
    'mismatch',
    'there is no machine code; give a cubin, a binary that holds one, or a listing (ptxas makes a cubin from PTX)',
  )
}
