export type InputErrorCode =
  'empty' | 'unrecognised' | 'cut-off' | 'damaged' | 'unsupported' | 'unreadable' | 'mismatch'

/** Input that cannot be used. The message gives the cause and the way out; whoever knows the file's name adds it. */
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

/** Runs a reader whose part may be damaged while the rest of the file stays usable. */
export function unlessDamaged<T>(read: () => T, onDamage: (error: InputError) => T): T {
  try {
    return read()
  } catch (error) {
    if (error instanceof InputError) return onDamage(error)
    throw error
  }
}
