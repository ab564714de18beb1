import { InputError } from '../errors'

const NAME = String.raw`[A-Za-z_$%][\w$]*(?:\.\w+(?:::\w+)*)*`
const NUMBER = String.raw`(?:\d+\.\d*|\.\d+|\d+(?=[eE][-+]?\d))(?:[eE][-+]?\d+)?|\d\w*`
const TOKEN = new RegExp(String.raw`${NAME}|${NUMBER}|\.\w+(?:::\w+)*|"[^"\n]*"|<<|>>|[<>=!]=|&&|\|\||\S`, 'g')

const LONGEST_QUOTE = 40
/**
 * This limit keeps the parser's recursion from overflowing the stack. No compiler nests brackets or blocks nearly so
 * deep.
 */
const DEEPEST_NESTING = 200

export const malformed = (line: number, why: string): InputError =>
  new InputError('damaged', `line ${line} of the PTX: ${why}`)

export const isName = (token: string): boolean => /^(?:[A-Za-z_]|[$%][\w$])/.test(token)

/** A cursor over PTX that has no comments. */
export class Tokens {
  /** The token that comes next. It is empty at the end. */
  next = ''
  /** Where that token starts. */
  position = 0
  private depth = 0

  constructor(
    readonly text: string,
    /** The line number of the next token. */
    public line: number,
  ) {
    this.moveTo(0)
  }

  take(): string {
    const taken = this.next
    this.moveTo(this.position + taken.length)
    return taken
  }

  /** Takes the next token only if it is this one. */
  accept(token: string): boolean {
    return this.next === token && this.take() !== ''
  }

  expect(token: string): void {
    if (!this.accept(token)) throw this.unexpected(`"${token}"`)
  }

  name(): string {
    if (!isName(this.next)) throw this.unexpected('a name')
    return this.take()
  }

  /** Reads comma-separated items, up to and including the token `end`. */
  listUntil<T>(end: string, read: () => T): T[] {
    const items: T[] = []
    if (this.accept(end)) return items
    do items.push(read())
    while (this.accept(','))
    this.expect(end)
    return items
  }

  /** Moves to the next place that has this character, or to the end. */
  skipTo(character: string): void {
    const found = this.text.indexOf(character, this.position)
    this.moveTo(found < 0 ? this.text.length : found)
  }

  nested<T>(read: () => T): T {
    if (++this.depth > DEEPEST_NESTING) throw malformed(this.line, 'it is nested too deeply')
    const result = read()
    this.depth--
    return result
  }

  unexpected(wanted: string): InputError {
    const found = this.next === '' ? 'the statement ends' : `found "${this.next.slice(0, LONGEST_QUOTE)}"`
    return malformed(this.line, `expected ${wanted}, but ${found}`)
  }

  private moveTo(from: number): void {
    TOKEN.lastIndex = from
    const found = TOKEN.exec(this.text)
    const start = found?.index ?? this.text.length
    for (let at = this.position; at < start; at++) if (this.text.charCodeAt(at) === 10) this.line++
    this.position = start
    this.next = found?.[0] ?? ''
  }
}
