import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, dirname, join } from 'node:path'
import { writeAtomically } from '../write-atomically'

// Saves a result elsewhere if its destination became unusable during the work. Each function returns the new path, or
// null.

/**
 * Paths in new folders: beside the destination, in the working folder, and among the temporary files. Asking for the
 * next one removes the folder of the last.
 */
function* otherPlaces(destination: string): Generator<string> {
  for (const place of new Set([dirname(destination), '.', tmpdir()])) {
    let folder: string
    try {
      folder = mkdtempSync(join(place, 'faultline-result-'))
    } catch {
      continue
    }
    yield join(folder, basename(destination))
    rmSync(folder, { recursive: true, force: true })
  }
}

export function saveTextElsewhere(destination: string, text: string): string | null {
  for (const path of otherPlaces(destination))
    try {
      writeAtomically(path, text)
      return path
    } catch {
      // The next place may be on another disk.
    }
  return null
}

export async function saveCaseElsewhere(
  destination: string,
  save: (path: string) => Promise<unknown>,
): Promise<string | null> {
  for (const path of otherPlaces(destination)) if (await save(path).catch(() => null)) return path
  return null
}
