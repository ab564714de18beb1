import { sassLaunch } from '../../analysis/machine/launch'
import type { Verified } from '../../analysis/model/findings'
import { type KernelPair, pairOf } from '../../analysis/verify/kernel-pair'
import { ModuleData } from '../../analysis/verify/module-data'
import { sourceOf } from '../../analysis/verify/pairing'
import { verifyKernel } from '../../analysis/verify/verify-kernel'
import type { Workspace } from '../../analysis/workspace/workspace'
import { hex } from '../../parsers/bytes/hex'
import { parseInstruction } from '../../parsers/sass/instruction'
import type { Instruction, SassFunction } from '../../parsers/sass/model'
import type { Random } from '../random'
import { compareWithGpu, type Recorded } from './results'

const OPPOSITES = [
  ['.LT', '.LE'],
  ['.GT', '.GE'],
  ['.EQ', '.NE'],
  ['.AND', '.OR'],
  ['.U32', '.S32'],
  ['.L.', '.R.'],
  ['.RZ', '.RM'],
].flatMap(([a, b]) => [[a!, b!] as const, [b!, a!] as const])

/** The texts of an instruction with one thing changed: a source, a sign, a number, a modifier or its guard, or all of it gone. */
function changesOf({ text }: Instruction, random: Random): string[] {
  const each = (pattern: RegExp, change: (found: string) => string): string[] =>
    [...text.matchAll(pattern)].map(
      ({ 0: found, index }) => text.slice(0, index) + change(found) + text.slice(index + found.length),
    )
  return [
    ...each(/(?<=, [-~|]?U?R)\d+/g, (number) => String(Number(number) ^ 2)),
    ...each(/(?<=, )-?R(?=\d)/g, (found) => (found === 'R' ? '-R' : 'R')),
    ...each(/(?<=(?:, |\+)-?)0x[\da-f]+/g, (number) => hex(BigInt(number) ^ (1n << BigInt(random.below(5))))),
    ...each(/(?<=^@|, )!?U?P\d/g, (found) => (found.startsWith('!') ? found.slice(1) : `!${found}`)),
    ...OPPOSITES.flatMap(([from, to]) => (text.includes(from) ? text.replace(from, to) : [])),
    'NOP',
  ]
}

function mutantOf(sass: SassFunction, random: Random): { mutant: SassFunction; change: string } | null {
  const old = random.pick(sass.instructions.filter(({ opcode }) => opcode !== 'NOP'))
  const made = parseInstruction(random.pick(changesOf(old, random)), old.offset)
  if (!made || (old.targets && made.operands.at(-1) !== old.operands.at(-1) && made.opcode !== 'NOP')) return null
  const instructions = sass.instructions.map((each) =>
    each === old ? made.copy({ targets: made.opcode === 'NOP' ? null : old.targets }) : each,
  )
  return { mutant: { ...sass, instructions, code: null }, change: `${hex(old.offset)}: ${old.text} → ${made.text}` }
}

/** Many changes make no difference, or only make the kernel fault. */
const MOST_DRAWS_EACH = 20

/**
 * Changes one instruction of a kernel at a time, and gives what `verify` makes of each change. Only those count that
 * surely alter what the kernel writes, run by the executor on the inputs for which the GPU's results were recorded.
 */
export async function tryMutants(
  workspace: Workspace,
  recorded: Recorded,
  count: number,
  random: Random,
): Promise<Map<string, Verified>> {
  const fn = workspace.catalog.modules[0]!.functions().find(({ name }) => name === recorded.name)!
  const [{ sass }, source] = [await workspace.loader.load(fn), sourceOf(workspace, fn)]
  if ('reason' in source || !('cubin' in fn.origin)) throw new Error(`${recorded.name} has no PTX`)
  const banks = ModuleData.of(fn.origin.cubin).banksOf(recorded.name)
  function altersOutput(mutant: SassFunction): boolean {
    try {
      return compareWithGpu((shape) => sassLaunch(mutant, { ...shape, banks }), recorded).different.length > 0
    } catch {
      // It does not end, so it has no output.
      return false
    }
  }
  const results = new Map<string, Verified>()
  for (let draws = 0; results.size < count && draws < count * MOST_DRAWS_EACH; draws++) {
    const drawn = mutantOf(sass, random)
    if (drawn && !results.has(drawn.change) && altersOutput(drawn.mutant))
      results.set(
        drawn.change,
        verifyKernel(pairOf(source, fn, drawn.mutant) as KernelPair, workspace.placeOf(fn)).verified,
      )
  }
  return results
}
