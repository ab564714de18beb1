import { neededDeclarations } from '../cubin/cut-ptx'

/** Matches a line that holds one PTX instruction, or several in braces, as inline assembly has them. */
const INSTRUCTION = /^\s*(?:(?:@!?[\w$%]+\s+)?[a-z][^;]*;|\{.*;\s*\}|\.pragma.*)\s*$/
/** Matches an arithmetic instruction. The groups are the width of its type, its destination and its sources. */
const ARITHMETIC = /^\s*[a-z][\w.]*\.[bsuf](16|32|64)\s+([%\w$]+)\s*,([^;[{]*);\s*$/
/** Matches any instruction. The groups are its guard, what it writes and the rest. */
const STATEMENT = /^[\s{]*(@\S+\s+)?[a-z]\S*\s*(\{[^}]*\}|[^,[]*)(.*)$/
const LABEL = /^\s*([\w$]+):\s*$/
/**
 * Waits and barriers are never removed. The executor completes each asynchronous copy at once, so it would not notice
 * that a kernel without them has a race.
 */
const ORDERING = /\b(?:bar|barrier|mbarrier|membar|fence)\b|\.(?:wait|commit)/
/** The most candidates that are tried, since each one costs a run of ptxas. */
const MOST_TRIALS = 300

/**
 * Extracts one kernel from a PTX module, with the functions and variables that it uses, and returns it as lines.
 * Comments, debug information and blank lines are removed.
 */
function linesOf(ptx: string, kernel: string): string[] {
  const needed = neededDeclarations(ptx, [kernel]).filter(({ kind }) => kind !== 'file' && kind !== 'section')
  return needed
    .map(({ text }) => text.replace(/^(\.target[^\n]*?),\s*debug/, '$1'))
    .join('\n')
    .split('\n')
    .filter((line) => !/^\s*(?:\.loc\s.*)?$/.test(line))
}

/**
 * Gives moves that could replace an instruction, one for each of its sources. Whatever computed the other sources can
 * then be cut.
 */
function bypasses(line: string): string[] {
  const [, width, destination, sources = ''] = ARITHMETIC.exec(line) ?? []
  const all = sources.split(',').map((source) => source.trim())
  return all.length < 2
    ? []
    : all.filter((source) => source.startsWith('%')).map((source) => `\tmov.b${width} ${destination}, ${source};`)
}

/** The names that are read before any line above has written them. An instruction writes its first operand, unless that is an address. */
function readFirst(lines: readonly string[]): Set<string> {
  const [written, read] = [new Set<string>(), new Set<string>()]
  const namesIn = (text: string): string[] => text.match(/[%A-Za-z_$][\w$]*/g) ?? []
  for (const statement of lines.filter((line) => INSTRUCTION.test(line)).flatMap((line) => line.split(';'))) {
    const [, guard = '', result = '', sources = ''] = STATEMENT.exec(statement) ?? []
    for (const name of namesIn(`${guard} ${sources}`)) if (!written.has(name)) read.add(name)
    for (const name of namesIn(result)) written.add(name)
  }
  return read
}

/**
 * Reduces a kernel's PTX to as few lines as it can while `goesWrong` still holds. Null if it does not hold even for the
 * whole kernel.
 */
export async function cutDown(
  ptx: string,
  kernel: string,
  goesWrong: (ptx: string) => Promise<boolean>,
): Promise<string | null> {
  let [lines, trials] = [linesOf(ptx, kernel), 0]
  const given = readFirst(lines)
  const textOf = (some: readonly string[]): string => `${some.join('\n')}\n`
  async function keeps(candidate: string[]): Promise<boolean> {
    // A candidate that reads a register before writing it is rejected. A compiler may do anything with such a register,
    // so that kernel would prove nothing.
    if (![...readFirst(candidate)].every((name) => given.has(name))) return false
    if (trials++ >= MOST_TRIALS || !(await goesWrong(textOf(candidate)))) return false
    lines = candidate
    return true
  }
  const instructions = (): number[] =>
    lines.flatMap((line, at) => (INSTRUCTION.test(line) && !ORDERING.test(line) ? at : []))
  /**
   * Tries to remove runs of instructions, halving their length each time. It works from the end, since a line can be
   * removed only after the lines that use its result.
   */
  async function removeRuns(longest: number): Promise<void> {
    for (let length = longest; length >= 1; length >>= 1)
      for (let end = instructions().length; end > 0 && trials < MOST_TRIALS; end -= length) {
        const run = new Set(instructions().slice(Math.max(0, end - length), end))
        await keeps(lines.filter((_, at) => !run.has(at)))
      }
  }

  if (!(await keeps(lines))) return null
  await removeRuns(instructions().length >> 2 || 1)
  for (const at of instructions().reverse())
    for (const move of bypasses(lines[at]!)) if (await keeps(lines.with(at, move))) break
  await removeRuns(1)
  const isUsed = (label: string): boolean => lines.some((line) => !LABEL.test(line) && line.includes(label))
  const tidy = lines.filter((line) => !LABEL.test(line) || isUsed(LABEL.exec(line)![1]!))
  return textOf((await goesWrong(textOf(tidy))) ? tidy : lines)
}
