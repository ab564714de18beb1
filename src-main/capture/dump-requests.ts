import { closeSync, constants, existsSync, openSync, readdirSync, writeSync } from 'node:fs'
import { join } from 'node:path'
import { isSystemError } from '../files/system-error'

const PIPE_PREFIX = 'pipe-'

/** The value for CUDA_COREDUMP_PIPE. The driver replaces `%p` with the process id. */
export const pipeTemplate = (folder: string): string => join(folder, `${PIPE_PREFIX}%p`)

/**
 * Asks every process of the job for a dump, and returns how many were reached. In each process that uses a GPU, the
 * driver has created a named pipe, and it writes a dump when something is written to that pipe.
 */
export function requestDumps(folder: string): number {
  const pipes = existsSync(folder) ? readdirSync(folder).filter((name) => name.startsWith(PIPE_PREFIX)) : []
  return pipes.filter((name) => {
    try {
      const pipe = openSync(join(folder, name), constants.O_WRONLY | constants.O_NONBLOCK)
      try {
        return writeSync(pipe, new Uint8Array(4096)) > 0
      } finally {
        closeSync(pipe)
      }
    } catch (error) {
      // The process that created this pipe has ended.
      if (isSystemError(error)) return false
      throw error
    }
  }).length
}
