import { present, remember } from '../parsers/lazy'
import { type FieldKind, mapFields, stringsByKind } from './privacy/fields'
import { type Folders, folderSecrets } from './privacy/folders'
import { hostSecrets } from './privacy/hosts'
import { type Kernels, kernelSecrets } from './privacy/kernels'
import { findSecret, requireNoSecrets, SHORTEST_IN_BINARY } from './privacy/last-check'
import type { Secrets } from './privacy/patterns'
import { sourceSecrets, splitWords, wordSecrets } from './privacy/words'

/** Says which private content the user has allowed into a shared result. By default it is all left out. */
export interface Inclusions {
  /** Folders and host names. */
  names: boolean
  /** GPU memory, and structs passed by value. Registers, pointers and scalar arguments always go in. */
  memory: boolean
  /** Lines of source files, and PTX. */
  source: boolean
  /** The fields from here on are opt-outs: kernel names and other words are included unless the user hides them. */
  hidesKernels?: boolean
  hiddenWords?: string[]
  /** With `hidesKernels`: the functions that an earlier save of the same case hid, which the inputs may no longer name. */
  hiddenFunctions?: string[]
  /** Keeps relative paths, because code scanning finds a file by its path in the checkout. */
  keepsRelativePaths?: boolean
}

/** The names that identify the machine and the user who make the export. */
export interface Identity {
  home: string
  user: string
  host: string
}

/** Private names that the shared files may hold although their report does not. */
export interface OtherNames {
  paths?: readonly string[]
  functions?: readonly string[]
}

export const withFunctions = (names: OtherNames, more: readonly string[] = []): OtherNames => ({
  ...names,
  functions: [...(names.functions ?? []), ...more],
})

const LEFT_OUT = 'left out'
/** Where an instruction names a symbol: `` `(name) ``, `32@lo(name)` and `<name+16>`. */
const SYMBOL_IN_INSTRUCTION = /(?<=[(<]).*(?=[)>])/
/** Python gives these names itself: `<module>`, `<lambda>`, `__call__`. */
const PYTHONS_OWN = /^(?:<\w+>|__\w+__)$/
const PLAIN_WORD = /^[a-z]+$/

/**
 * Removes private text from what is shared. All shared text passes through it, and each finished file must pass through
 * its `check`.
 */
export class Redactor {
  /** The names of all the functions that the redactor knows, for a later save to hide again. */
  readonly functions: string[]
  private readonly secrets: Secrets[]
  private readonly folders: Folders | null
  private readonly kernels: Kernels | null
  private readonly symbols = new Map<string, string>()
  private readonly takenSymbols = new Set<string>()

  /** Learns the private names from `subject`, which is plain data with the fields that `privacy/fields.ts` lists. */
  constructor(
    private readonly include: Inclusions,
    { home, host, user }: Identity,
    subject: { notes?: readonly { text: string }[] } | object,
    { paths = [], functions = [] }: OtherNames = {},
  ) {
    const strings = stringsByKind(subject)
    const allText = [...strings('path', 'function', 'hostFunction', 'prose'), ...paths, ...functions]
    const onHost = strings('hostFunction').filter((name) => !PYTHONS_OWN.test(name))
    const plain = onHost.filter((name) => PLAIN_WORD.test(name))
    const others = [...functions, ...onHost.filter((name) => !PLAIN_WORD.test(name))]
    const names = { earlier: include.hiddenFunctions ?? [], reported: strings('function'), others }
    const notes = ('notes' in subject && subject.notes) || []
    const words = splitWords(include.hiddenWords)
    const keepsRelative = include.keepsRelativePaths === true
    this.functions = [...new Set(Object.values(names).flat())]
    this.folders = include.names ? null : folderSecrets([...strings('path'), ...paths], home, keepsRelative)
    this.kernels = include.hidesKernels ? kernelSecrets({ ...names, plain }, allText) : null
    this.secrets = present([
      !include.source &&
        sourceSecrets(
          strings('source'),
          notes.map(({ text }) => text),
        ),
      this.folders,
      !include.names && hostSecrets(allText, host, user),
      this.kernels,
      words.length > 0 && wordSecrets(words),
    ])
  }

  text(text: string): string {
    return this.secrets.reduce((rest, each) => each.remove(rest), text)
  }

  path(path: string): string {
    const rest = this.secrets.filter((each) => each !== this.folders)
    return rest.reduce((name, each) => each.remove(name), this.folders?.nameOf(path) ?? path)
  }

  /** Redacts a name in a cubin or in PTX. Names that differ stay different. */
  symbol(name: string): string {
    return remember(this.symbols, name, () => {
      const wanted = this.functionName(name)
      let free = wanted
      for (let count = 2; this.takenSymbols.has(free); count++) free = `${wanted}_${count}`
      this.takenSymbols.add(free)
      return free
    })
  }

  /** Copies plain data, redacting each string according to the kind of its field. */
  data<T>(value: T): T {
    const done = new Map<FieldKind, Map<string, string | null>>()
    return mapFields(value, (text, kind) =>
      remember(
        remember(done, kind, () => new Map<string, string | null>()),
        text,
        () => this.field(text, kind),
      ),
    )
  }

  /** Whether text that was found among binary data has a private string that is known. */
  knowsSecretIn(text: string): boolean {
    return findSecret(this.secrets, text, (found) => found.length < SHORTEST_IN_BINARY) !== null
  }

  /** Throws if a finished file contains a known private string that is not part of its format's `ownText`. */
  check(name: string, contents: string | Uint8Array, ownText = (): string => ''): void {
    requireNoSecrets(this.secrets, name, contents, ownText)
  }

  /** Writes data that has been redacted, and checks the result. */
  written<T>(name: string, data: T, write: (data: T) => string): string {
    const contents = write(data)
    // The data is written a second time with its secrets replaced by `?`. Any secret that still appears then comes from
    // the format itself, and is allowed.
    const crossedOut = (text: string, kind: FieldKind): string => {
      const cross = (part: string): string => this.secrets.reduce((rest, { known }) => rest.replace(known, '?'), part)
      if (kind === 'instruction') return text.replace(SYMBOL_IN_INSTRUCTION, cross)
      return kind === 'vocabulary' ? text : cross(text)
    }
    this.check(name, contents, () => write(mapFields(data, crossedOut)))
    return contents
  }

  private functionName(name: string): string {
    return this.text(this.kernels?.nameOf(name) ?? name)
  }

  private field(text: string, kind: FieldKind): string | null {
    switch (kind) {
      case 'vocabulary':
        return text
      case 'instruction':
        return text.replace(SYMBOL_IN_INSTRUCTION, (name) => this.text(name))
      case 'path':
        return this.path(text)
      case 'function':
      case 'hostFunction':
        return this.functionName(text)
      case 'prose':
        // Leave hex numbers as they are. A struct argument is shown as one long hex number, and if the user had asked
        // to hide a word such as "face", redacting it would corrupt a value such as 0x12face34.
        return /^0x[\da-f]+$/.test(text) ? text : this.text(text)
      case 'source':
        return this.include.source ? this.text(text) : null
      case 'unlisted':
        return LEFT_OUT
    }
  }
}
