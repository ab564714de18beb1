/**
 * What a string in a result is, which decides how it is shared.
 * - `vocabulary`: one of Faultline's own words, a hash or an id. It goes in as it is.
 * - `instruction`: disassembly, in which only the names of symbols can be private.
 * - `path` and `function`: a name, which is learnt here and then left out of all other text too.
 * - `hostFunction`: a name in the host's stack. It is often a plain word, such as `forward`, which sentences must keep.
 * - `prose`: any other text that may go in, once the private names are out of it.
 * - `source`: a line of the user's source.
 * - `unlisted`: it is in none of the lists below, so it stays out. A new field leaks nothing until it is listed.
 */
export type FieldKind =
  'vocabulary' | 'instruction' | 'path' | 'function' | 'hostFunction' | 'prose' | 'source' | 'unlisted'

/** The fields of each kind. A field is listed by its name or, if that name is ambiguous, as `holder.name`. */
const FIELDS = {
  vocabulary: `arch architecture bytes checks.blindSpots code codeHash confidence cubinHash currentFunctionId deed direction
    elementType encodings faults.source formats functionId goodFunctionId id kind machine mode notes.time origin outcome
    permissions policy register registers role rule secondary severity signature space state status target warpId`,
  instruction: 'bad.text excerpt.text good.text instruction instructions.text lines.text slice.text',
  path: 'application binary file input inputs.name logs.name madeFrom',
  function: 'function functionName functions.name kernel kernel.name listed.name localFunctions.name mangled',
  hostFunction: 'hostFrames.function',
  prose: `advice arguments arguments.text awaited because bound claims.text command cuda driver error exception exceptionType
    expected fields.text formula got gpu groups.source headline hostSignal incomplete label level logs.text message module
    name note notes.text on otherLines otherLines.text program ptxas reason relocations remedy seen signatureText tensor time
    title type unread value waitingOn warnings what why`,
}

const KINDS = new Map(
  Object.entries(FIELDS).flatMap(([kind, names]) => names.split(/\s+/).map((name) => [name, kind as FieldKind])),
)

/** Matches an address or a scalar. Anything wider is a piece of memory, which only a listed field may hold. */
const NUMBER = /^-?0x[\da-f]{1,16}$/

/**
 * Gives a field's kind. `holder` is the name of the object that has the field, or of the list that the object is in.
 */
export function kindOfField(holder: string, field: string, siblings: object): FieldKind {
  // An object with a `file` is a stack frame, and its `text` is a line of that source file.
  if (field === 'text' && 'file' in siblings) return 'source'
  // Only host frames from a record have an `isOwn` field. If a frame of the user's code has no file, the report's
  // sentences use its function name, so that name must be redacted in prose too.
  if (field === 'function' && 'isOwn' in siblings)
    return siblings.isOwn && 'file' in siblings && siblings.file === null ? 'function' : 'hostFunction'
  return KINDS.get(`${holder}.${field}`) ?? KINDS.get(field) ?? 'unlisted'
}

/** A copy of plain data with each string replaced according to its kind. Numbers in hexadecimal stay as they are. */
export function mapFields<T>(data: T, replace: (text: string, kind: FieldKind) => string | null): T {
  function copy(value: unknown, holder: string, field: string, siblings: object): unknown {
    if (typeof value === 'string')
      return NUMBER.test(value) ? value : replace(value, kindOfField(holder, field, siblings))
    if (Array.isArray(value)) return value.map((item: unknown) => copy(item, holder, field, siblings))
    if (typeof value !== 'object' || value === null) return value
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, copy(item, field, key, value)]))
  }
  return copy(data, '', '', {}) as T
}

/** Collects the distinct strings in plain data, and returns a function that lists those of the given kinds. */
export function stringsByKind(data: unknown): (...kinds: FieldKind[]) => string[] {
  const found = new Map<FieldKind, Set<string>>()
  mapFields(data, (text, kind) => (found.set(kind, (found.get(kind) ?? new Set<string>()).add(text)), text))
  return (...kinds) => kinds.flatMap((kind) => [...(found.get(kind) ?? [])])
}
