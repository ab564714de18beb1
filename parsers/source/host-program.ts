import { codeOf } from './cuda'

// Just enough of C++ and Python to find a call, a launch's operands and an assignment. Lines count from 1.

const isName = (text: string): boolean => /^[A-Za-z_]\w*$/.test(text)
const lineAt = (code: string, index: number): number => code.slice(0, index).split('\n').length

/** The index of the bracket that closes the one at `start`, and the items that its commas separate. */
function bracketed(code: string, start: number): { end: number; items: string[] } {
  const commas = [start]
  let end = start
  for (let depth = 0; end < code.length; end++) {
    depth += Number('([{'.includes(code[end]!)) - Number(')]}'.includes(code[end]!))
    if (depth === 0) break
    if (depth === 1 && code[end] === ',') commas.push(end)
  }
  return { end, items: commas.map((comma, nth) => code.slice(comma + 1, commas[nth + 1] ?? end).trim()) }
}

/**
 * Finds the calls and launches of `callee` in the C++ function `caller`. `text` is the name with its template
 * arguments. Null unless the file defines exactly one function named `caller`.
 */
export function callsIn(
  lines: readonly string[],
  caller: string,
  callee: string,
): { line: number; text: string }[] | null {
  if (!isName(caller) || !isName(callee)) return null
  const code = codeOf(lines)
  const [start, other] = [...code.matchAll(new RegExp(String.raw`(?<![\w~])${caller}\s*\(`, 'g'))].flatMap((head) => {
    const after = bracketed(code, head.index + head[0].length - 1).end + 1
    const qualifiers = /^[\s\w]*\{/.exec(code.slice(after, after + 200))
    return qualifiers ? after + qualifiers[0].length - 1 : []
  })
  if (start === undefined || other !== undefined) return null
  const call = new RegExp(String.raw`\b${callee}\s*(?:<(?!<)[^;()]{0,200}?>\s*)?(?=\(|<<<)`, 'g')
  return [...code.slice(start, bracketed(code, start).end).matchAll(call)].map((found) => ({
    line: lineAt(code, start + found.index),
    text: found[0].trim(),
  }))
}

/**
 * Gives the grid and the arguments of `kernel<<<grid, block>>>(…)`, or the grid of `kernel[grid](…)` in Triton and
 * Numba. Python's arguments are left out, since they do not map one to one to the kernel's parameters.
 */
export function launchOperands(statement: string): { grid: string; arguments: string[] } | null {
  const [, shape, rest] = /<<<(.*?)>>>\s*(\(.*)/.exec(statement) ?? /\w\[([^\]]*)\]\(/.exec(statement) ?? []
  if (shape === undefined) return null
  return { grid: bracketed(`(${shape})`, 0).items[0]!, arguments: rest ? bracketed(rest, 0).items : [] }
}

/** A line that starts a function, in C++ or in Python, or ends one in C++. */
const FUNCTION_EDGE = /^\}|^\w.*\)[\s\w]*\{\s*$|^\s*def /

/**
 * Gives the numbers of the lines before `line`, in the same function, that match a pattern. The nearest comes first.
 */
function linesAbove(lines: readonly string[], line: number, pattern: RegExp): number[] {
  const above = codeOf(lines.slice(0, line - 1).map((text) => text.replace(/(?:^|\s)# .*/, ''))).split('\n')
  const start = above.findLastIndex((text) => FUNCTION_EDGE.test(text))
  return above.flatMap((text, nth) => (nth > start && pattern.test(text) ? nth + 1 : [])).reverse()
}

const ASSIGNS = String.raw`\s*(?:[-+*/]|//|<<|>>)?=(?!=)`

/** Finds the lines before `line` that declare or assign a variable, or its `.x`, `.y` or `.z`. */
export function assignmentsTo(lines: readonly string[], line: number, name: string): number[] {
  if (!isName(name)) return []
  const assigned = String.raw`(?<![\w.>(])${name}(?:\.[xyz])?${ASSIGNS}`
  return linesAbove(lines, line, new RegExp(String.raw`${assigned}|^\s*(?:const )?dim3 (?:.*, *)?${name}\s*[({]`))
}

/** Finds the lines before `line` that assign a member with this name, in any struct. */
export const assignmentsToMember = (lines: readonly string[], line: number, member: string): number[] =>
  isName(member) ? linesAbove(lines, line, new RegExp(String.raw`(?:\.|->)${member}${ASSIGNS}`)) : []
