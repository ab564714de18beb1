/** Stands for what was left out of a name or a list. */
export const OMITTED = '...'

/**
 * Splits the comma-separated list in the brackets that open at `start`. If they are never closed, the last item is
 * `OMITTED`.
 */
export function splitList(text: string, start: number): { items: string[]; end: number } {
  const items: string[] = []
  let itemStart = start + 1
  for (let at = start, depth = 0; at < text.length; at++) {
    depth += Number('<([{'.includes(text[at]!)) - Number('>)]}'.includes(text[at]!))
    if (depth === 0 || (depth === 1 && text[at] === ',')) {
      items.push(text.slice(itemStart, at).trim())
      itemStart = at + 1
    }
    if (depth === 0) return { items: items.filter(Boolean), end: at }
  }
  return { items: [...items, OMITTED], end: text.length }
}
