import { INSTRUCTION_SIZE, type SassFunction } from '../../../parsers/sass/model'
import { indexAtOffset } from '../../../parsers/sass/instruction'
import { calleeAt } from '../../isa/linked-program'
import type { CodeFunction } from './catalog'
import type { CodeLoader } from './loader'

/** Decoding stops at this many instructions, since a kernel of a library can reach thousands of functions. */
const MOST_INSTRUCTIONS = 50_000

function namesCalledBy(sass: SassFunction): string[] {
  const patched = [...sass.relocations.keys()].map((offset) => indexAtOffset(sass, offset))
  return patched.flatMap((index) => (index < 0 ? null : calleeAt({ sass, index })) ?? [])
}

/** Loads a function, and then the functions of its module that it calls directly or through others, the nearest first. */
export async function loadWithCallees(
  loader: CodeLoader,
  first: CodeFunction,
): Promise<Map<CodeFunction, SassFunction>> {
  const loaded = new Map<CodeFunction, SassFunction>()
  let room = MOST_INSTRUCTIONS
  for (let batch = [first]; batch.length > 0;) {
    const code = (await loader.loadAndKeep(batch)).map(({ sass }) => sass)
    batch.forEach((fn, nth) => loaded.set(fn, code[nth]!))
    const names = new Set(code.flatMap(namesCalledBy))
    if (names.size === 0) break
    const called = first.module.functions().filter((fn) => names.has(fn.name!) && !loaded.has(fn))
    batch = called.filter(({ size }) => (room -= size / INSTRUCTION_SIZE) >= 0)
  }
  return loaded
}
