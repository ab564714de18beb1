import { splitList } from '../text/lists'

const NOT_CODE = /#[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'/g

/**
 * Gives the parameters, except the `constexpr` ones, of the function called `name` whose definition contains `line`.
 */
export function runtimeParameters(lines: readonly string[], name: string, line: number): string[] | null {
  // `line` can be that of a decorator, above the `def`, since the first instruction may be attributed to it.
  let last = line - 1
  while (lines[last]?.trimStart().startsWith('@')) last++
  const first = lines.slice(0, last + 1).findLastIndex((text) => /^\s*def\s/.test(text))
  const code = lines.slice(first).join('\n').replace(NOT_CODE, '')
  const head = first < 0 ? null : /^\s*def\s+(\w+)\s*(?=\()/.exec(code)
  if (head?.[1] !== name) return null
  return splitList(code, head[0].length).items.flatMap((each) =>
    /:[^=]*constexpr/.test(each) ? [] : (/^\w+/.exec(each) ?? []),
  )
}
