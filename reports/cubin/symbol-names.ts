import { isLiteral } from '../../parsers/cubin/unrelocate'
import type { Redactor } from '../redaction'

/** The names that the driver and the tools look for. They are NVIDIA's, and a cubin does not load without them. */
const OF_THE_TOOLKIT =
  /^(?:$|\.|__(?:cuda|internal_|nv_reserved|U[DF]T|assertfail$|profile$)|(?:vprintf|malloc|free)$|cnp[A-Z]|cuda[A-Z])/

export const isFixedName = (name: string): boolean => OF_THE_TOOLKIT.test(name) || isLiteral({ name })

/**
 * Gives a symbol's redacted name. The copy of a function inside a kernel is named `$kernel$function`, so each part is
 * redacted separately.
 */
export function sharedName(name: string, redactor: Redactor): string {
  if (isFixedName(name)) return name
  return name.replace(/[^$]+/g, (part) => (isFixedName(part) ? part : redactor.symbol(part)))
}
