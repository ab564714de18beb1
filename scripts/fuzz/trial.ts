import { mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createEngine } from '../../src-main/engine/api'
import { Session } from '../../src-main/engine/session'
import { Random } from '../random'
import { exercise } from './exercise'

export interface TrialRequest {
  bytes: Uint8Array
  beside: string[]
  /** Chooses what is done after `inspect`. */
  choice: number
}

/** Gives a function that tries one input on an engine in this thread. It says whether the input was answered. */
export function trialsIn(scratchFolder: string, tableFolder: string): (request: TrialRequest) => Promise<boolean> {
  const folder = join(scratchFolder, 'trial')
  const path = join(folder, 'input')
  const open = (scratch: string): ReturnType<typeof createEngine> =>
    createEngine(
      new Session({ nvdisasm: 'none', scratchFolder: scratch, tableFolder }, () => {}, new AbortController().signal),
    )
  // Trials with companion files share one engine, so that those files are unpacked only once. A trial with a single
  // file gets a new engine, so that it cannot reuse data from an earlier trial.
  const lasting = open(scratchFolder)
  return async ({ bytes, beside, choice }) => {
    rmSync(folder, { recursive: true, force: true })
    mkdirSync(folder)
    writeFileSync(path, bytes)
    const engine = beside.length > 0 ? lasting : open(folder)
    try {
      return await exercise(engine, [path, ...beside], folder, new Random(BigInt(choice)))
    } finally {
      await engine.open({ files: [] })
    }
  }
}
