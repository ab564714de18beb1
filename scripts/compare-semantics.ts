// Compares the instruction table with the registers that `nvdisasm -plr` marks, instruction by instruction.
import { effectsOf, type Effects } from '../analysis/isa/effects'
import { fileOf, isPredicate, type RegisterId, registerLabel } from '../analysis/isa/registers'
import { remember } from '../parsers/lazy'
import type { Instruction } from '../parsers/sass/model'
import { type Marks, readLifeRanges } from './sass-sample/life-ranges'
import { sampleFromCommandLine } from './sass-sample/sample'

const LEAST_AGREEMENT = 0.9999

interface BlindSpot {
  description: string
  /** Whether nvdisasm's mark on this register of this instruction is ignored. The other registers still count. */
  covers(instruction: Instruction, difference: Difference, arch: number): boolean
}

const BLIND_SPOTS: readonly BlindSpot[] = [
  {
    description: 'every call gets a fixed set of marks',
    covers: ({ opcode }) => opcode === 'CALL',
  },
  {
    description: 'the predicates that R2P and P2R pick by a mask are not marked',
    covers: ({ opcode }, { register }) => /^(R2P|P2R|UR2UP|UP2UR)$/.test(opcode) && isPredicate(register),
  },
  {
    description: 'the uniform registers of the miscompiled LDGSTS are not marked',
    covers: ({ text }, { register }) => /^(@\S+ )?LDGSTS.*UR0.*desc\[UR1\]/.test(text) && fileOf(register) === 'UR',
  },
  {
    description: 'the predicate that tells LDG or LDGSTS to give zeros is marked as written too',
    covers: ({ opcode }, { register, role, only }) =>
      /^LDG(STS)?$/.test(opcode) && only === 'nvdisasm' && isPredicate(register) && role === 'writes',
  },
  {
    description: 'there is no column for UR79',
    covers: (_, { register }) => registerLabel(register) === 'UR79',
  },
  {
    description: 'from sm_100, the last register of some texture operands is not marked',
    covers: ({ opcode }, { only }, arch) => arch >= 100 && /^(TEX|TLD|TLD4|TXD)$/.test(opcode) && only === 'table',
  },
]

interface Difference {
  register: RegisterId
  role: keyof Marks
  only: 'table' | 'nvdisasm'
}

function differences(effects: Effects, marks: Marks): Difference[] {
  const missing = (
    from: readonly RegisterId[],
    role: keyof Marks,
    only: Difference['only'],
    ...others: (readonly RegisterId[])[]
  ): Difference[] =>
    from.filter((id) => !others.some((ids) => ids.includes(id))).map((register) => ({ register, role, only }))
  return [
    ...missing(effects.reads, 'reads', 'table', marks.reads),
    ...missing(marks.reads, 'reads', 'nvdisasm', effects.reads, effects.mayRead),
    ...missing(effects.writes, 'writes', 'table', marks.writes),
    ...missing(marks.writes, 'writes', 'nvdisasm', effects.writes),
  ]
}

const byArch = new Map<number, { compared: number; setAside: number; disagree: number; unknown: number }>()
const setAside = new Map<BlindSpot, number>()
const disagreements = new Map<string, { count: number; example: string }>()
const opcodes = new Set<string>()

for (const { name, arch, listing, functions } of sampleFromCommandLine()) {
  const ranges = readLifeRanges(listing)
  const tally = remember(byArch, arch, () => ({ compared: 0, setAside: 0, disagree: 0, unknown: 0 }))
  for (const fn of functions)
    fn.instructions.forEach((instruction, index) => {
      const marks = ranges.get(fn.name!)?.get(instruction.offset)
      if (!marks) return
      const effects = effectsOf(fn, index)
      const found = differences(effects, marks)
      const spots = found.map((difference) => BLIND_SPOTS.find((spot) => spot.covers(instruction, difference, arch)))
      opcodes.add(instruction.opcode)
      tally.compared++
      if (effects.known && found.length === 0) return
      if (effects.known && spots.every((spot) => spot !== undefined)) {
        tally.setAside++
        setAside.set(spots[0]!, (setAside.get(spots[0]!) ?? 0) + 1)
        return
      }
      tally[effects.known ? 'disagree' : 'unknown']++
      const labels = (ids: readonly RegisterId[]): string => ids.map(registerLabel).join(',')
      const detail = effects.known
        ? found
            .map(({ register, role, only }) => `${only === 'table' ? '+' : '-'}${role[0]}:${registerLabel(register)}`)
            .join(' ')
        : `unknown; reads ${labels(marks.reads)}, writes ${labels(marks.writes)}`
      const example = `${instruction.text}    ${detail}    (${name})`
      remember(disagreements, [instruction.opcode, ...instruction.modifiers].join('.'), () => ({ count: 0, example }))
        .count++
    })
}

if (disagreements.size > 0) console.log('Disagreements (+ only in the table, - only in nvdisasm; r read, w written):')
for (const [, { count, example }] of [...disagreements].sort(([a], [b]) => a.localeCompare(b)))
  console.log(`${String(count).padStart(7)}  ${example}`)
for (const [{ description }, count] of setAside) console.log(`${String(count).padStart(7)}  set aside: ${description}`)
console.table(Object.fromEntries([...byArch].sort(([a], [b]) => a - b).map(([arch, tally]) => [`sm_${arch}`, tally])))

const total = (key: 'compared' | 'setAside' | 'disagree' | 'unknown'): number =>
  [...byArch.values()].reduce((sum, tally) => sum + tally[key], 0)
const agreement = 1 - (total('disagree') + total('unknown')) / (total('compared') - total('setAside'))
console.log(`${total('compared')} instructions of ${opcodes.size} opcodes: ${(agreement * 100).toFixed(4)}% agree`)
process.exitCode = agreement >= LEAST_AGREEMENT && total('unknown') === 0 ? 0 : 1
