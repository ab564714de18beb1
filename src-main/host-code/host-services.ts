import { statSync } from 'node:fs'
import { basename, isAbsolute, join } from 'node:path'
import { inflateSync } from 'node:zlib'
import type { HostServices } from '../../analysis/workspace/host-services'
import { FileSource } from '../files/file-source'

function openRegularFile(path: string): FileSource | null {
  try {
    return statSync(path).isFile() ? new FileSource(path) : null
  } catch {
    return null
  }
}

/** Binaries are looked for in the given folders, and then at the path that the core records. */
export function hostServices(folders: readonly string[]): HostServices {
  return {
    // The disassemblers are megabytes, so one is loaded only when it is needed.
    decoder: async (architecture) =>
      architecture === 'x86-64' ? (await import('./x86')).decodeX86 : (await import('./aarch64')).aarch64Decoder(),

    inflate(packed, most) {
      try {
        return inflateSync(packed, { maxOutputLength: most })
      } catch {
        return null
      }
    },

    *binariesAt(path) {
      const beside = folders.map((folder) => join(folder, basename(path)))
      // Windows would open a network share for a path that starts with two separators.
      const recorded = isAbsolute(path) && !/^[/\\]{2}/.test(path) ? [path] : []
      for (const name of new Set([...beside, ...recorded])) {
        const source = openRegularFile(name)
        try {
          if (source) yield { name, source, isChosenByCore: !beside.includes(name) }
        } finally {
          source?.close()
        }
      }
    },
  }
}
