export type InputErrorCode =
  'empty' | 'unrecognised' | 'cut-off' | 'damaged' | 'too-large' | 'unsupported' | 'unreadable' | 'mismatch'

/**
 * The error for input that cannot be used. The message gives the cause and the remedy, and a caller that knows the
 * file's name adds it with `about`.
 */
export class InputError extends Error {
  override readonly name = 'InputError'

  constructor(
    readonly code: InputErrorCode,
    message: string,
  ) {
    super(message)
  }

  about(file: string): InputError {
    return new InputError(this.code, `${file}: ${this.message}`)
  }
}

const MOST_LOSSES_LISTED = 8

/** Collects the parts of an input that could not be read, so that the other parts stay usable. */
export class Losses {
  private readonly messages = new Set<string>()

  /** The part that `read` gives, or `fallback` if it is damaged. `what` names the part. */
  attempt<T>(what: string, read: () => T, fallback: T): T {
    return unlessDamaged(read, ({ message }) => {
      this.add(what, message)
      return fallback
    })
  }

  add(what: string, why: string): void {
    if (this.messages.size <= MOST_LOSSES_LISTED) this.messages.add(`${what} could not be read: ${why}`)
  }

  list(): string[] {
    return [...this.messages].map((message, nth) => (nth < MOST_LOSSES_LISTED ? message : 'more parts are damaged'))
  }
}

/** Runs a reader whose part may be damaged while the rest of the file stays usable. */
export function unlessDamaged<T>(read: () => T, onDamage: (error: InputError) => T): T {
  try {
    return read()
  } catch (error) {
    if (error instanceof InputError) return onDamage(error)
    throw error
  }
}
