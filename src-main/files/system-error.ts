import { tmpdir } from 'node:os'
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
  EFBIG: 'the limit on the size of a file is reached',
  EMFILE: 'too many files are open',
  ELOOP: 'its links form a loop',
  ENAMETOOLONG: 'its name is too long',
  EIO: 'an input/output error',
}

export function isSystemError(error: unknown): error is NodeJS.ErrnoException {
  return error instanceof Error && 'syscall' in error
}

/**
 * Turns a failed system call into an `InputError` that reads "`failure`: the cause; `wayOut`". Any other error is
 * rethrown.
 */
export function describeSystemError(error: unknown, failure: string, wayOut: string): InputError {
  if (!isSystemError(error)) throw error
  return new InputError('unreadable', `${failure}: ${CAUSES[error.code ?? ''] ?? error.message}; ${wayOut}`)
}

export function describeScratchError(error: unknown): InputError {
  return describeSystemError(error, 'cannot hold temporary files', 'set TMPDIR to a folder that can').about(tmpdir())
}
