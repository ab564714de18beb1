import { randomBytes } from 'node:crypto'
import { mkdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import type { Hiding, Input } from '../../analysis/workspace/inputs/input'
import { splitWords } from '../../reports/privacy/words'
import type { Inclusions } from '../../reports/redaction'
import { isSystemError } from '../files/system-error'
import { writeAtomically } from '../files/write-atomically'
import { dataFolder } from './machine'

// The user's own notes and inputs still contain the words that a case hides, so each later save must hide them again.
// Storing the words in the case would reveal them. The case holds a random id instead, under which the words are kept
// in the user's data folder.

interface HiddenNames {
  words: string[]
  functions: string[]
}

const pathOf = (id: string): string => join(dataFolder(), 'hidden', `${id}.json`)

/**
 * Reads the names that a case hides from the user's data folder. Null if the case was saved by someone else, or on
 * another machine.
 */
function recorded({ id }: Hiding): HiddenNames | null {
  try {
    const { words, functions } = JSON.parse(readFileSync(pathOf(id), 'utf8')) as HiddenNames
    return { words: words.map(String), functions: functions.map(String) }
  } catch {
    return null
  }
}

export const hidingsIn = (inputs: readonly Input[]): Hiding[] =>
  inputs.flatMap(({ savedCase }) => savedCase?.hiding ?? [])

/** False if the case hides words that this machine has no record of. */
export const isKnownHere = (hiding: Hiding): boolean => (recorded(hiding)?.words.length ?? 0) >= hiding.words

/** Adds to the user's choices everything that earlier saves hid, so that saving again reveals none of it. */
export function withEarlierHiding(include: Inclusions, earlier: readonly Hiding[]): Inclusions {
  const names = earlier.flatMap((hiding) => recorded(hiding) ?? [])
  return {
    ...include,
    hidesKernels: include.hidesKernels === true || earlier.some(({ kernels }) => kernels),
    hiddenWords: splitWords([...names.flatMap(({ words }) => words), ...(include.hiddenWords ?? [])]),
    hiddenFunctions: names.flatMap(({ functions }) => functions),
  }
}

/**
 * Stores the words that a save hides, and returns what the manifest should say. `include` already has the earlier
 * words.
 */
export function recordHiding(include: Inclusions, functions: string[], earlier: readonly Hiding[]): Hiding | null {
  const { hidesKernels: kernels = false, hiddenWords: words = [] } = include
  const count = Math.max(words.length, ...earlier.map((hiding) => hiding.words))
  if (!kernels && count === 0) return null
  const id = earlier.find(recorded)?.id ?? randomBytes(16).toString('hex')
  try {
    mkdirSync(dirname(pathOf(id)), { recursive: true, mode: 0o700 })
    writeAtomically(pathOf(id), JSON.stringify({ words, functions: kernels ? functions : [] }), 0o600)
  } catch (error) {
    // A job may have no data folder to write to. Its case is then treated like one from another machine.
    if (!isSystemError(error)) throw error
  }
  return { id, kernels, words: count }
}
