/**
 * Extracts only the qualified name, as in `cutlass::device_kernel<…>(…)`, from a mangled name that the demangler fails
 * on.
 */
export function outlineName(mangled: string): string | null {
  const start = /^_Z(N?)L?/.exec(mangled)
  if (!start) return null
  const parts: string[] = []
  let at = start[0].length
  do {
    const digits = /^\d+/.exec(mangled.slice(at, at + 6))?.[0]
    if (!digits) break
    at += digits.length + Number(digits)
    if (at > mangled.length) return null
    const part = mangled.slice(at - Number(digits), at)
    parts.push(part.startsWith('_GLOBAL__N') ? '(anonymous namespace)' : part)
  } while (start[1])
  return parts.length === 0 ? null : `${parts.join('::')}${mangled[at] === 'I' ? '<…>' : ''}(…)`
}
