import { InputError } from '../../parsers/errors'

const CAUSES: Record<string, string> = {
  ENOENT: 'no such file or folder',
  ENOTDIR: 'part of its path is not a folder',
  EACCES: 'permission denied',
  EPERM: 'permission denied',
  EISDIR: 'it is a folder',
  ENOSPC: 'the disk is full',
  EDQUOT: 'the disk quota is used up',
  EROFS: 'the file system is read-only',
  EIO: 'an input/output error',
}

export function isSystemError(error: unknown): error is NodeJS.ErrnoException {
  return error instanceof Error && 'syscall' in error
}

/** Words a failed system call as "`failure`: the cause; `wayOut`". Anything else is thrown again. */
export function describeSystemError(error: unknown, failure: string, wayOut: string): InputError {
  if (!isSystemError(error)) throw error
  return new InputError('unreadable', `${failure}: ${CAUSES[error.code ?? ''] ?? error.message}; ${wayOut}`)
}
