// Measures how often `verify` finds a change of one instruction that alters a sound kernel's output on a GPU.
//   tsx scripts/mutate-verified.ts --draw FOLDER [--seed N] [--each N]   draws N changes of each kernel in test/fixtures/values
//   python3 scripts/values/run-changes.py FOLDER                         runs them on an sm_90 GPU, and writes FOLDER/changes.json
//   tsx scripts/mutate-verified.ts [CHANGES.json] [--kernel PATTERN]     verifies them; the default is the recorded set
// With --altered, the changes that made the kernel fault or hang are not verified.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { hexBytes } from '../parsers/bytes/hex'
import { groupBy } from '../parsers/lazy'
import { Random } from './random'
import { type Change, drawChange, withChange } from './values/changes'
import { soundKernels, VALUES_FOLDER } from './values/sound-kernels'

const LEAST_FOUND = 0.95

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    draw: { type: 'string' },
    seed: { type: 'string', default: '1' },
    each: { type: 'string', default: '8' },
    altered: { type: 'boolean', default: false },
    kernel: { type: 'string', default: '' },
  },
})
const kernels = await soundKernels()
const selected = new RegExp(values.kernel)

function draw(folder: string): void {
  const random = new Random(BigInt(values.seed))
  mkdirSync(folder, { recursive: true })
  const drawn = [...kernels.values()]
    .filter(({ recorded }) => selected.test(recorded.name))
    .map(({ program, cubin, recorded, sass }) => {
      writeFileSync(join(folder, `${program}.cubin`), cubin)
      const changes = Array.from({ length: Number(values.each) }, () => drawChange(sass, random))
      return {
        ...recorded,
        program,
        code: hexBytes(sass.code!),
        inputs: hexBytes(recorded.inputs),
        outputs: hexBytes(new Uint8Array(recorded.outputs.buffer)),
        changes: groupBy(changes, ({ offset, bytes }) => offset + bytes).map(([first]) => first),
      }
    })
  writeFileSync(join(folder, 'drawn.json'), JSON.stringify(drawn))
}

function score(file: string): void {
  const changes = (JSON.parse(readFileSync(file, 'utf8')) as Change[]).filter(({ kernel }) => selected.test(kernel))
  // If `verify` already flags a kernel without any change, all its changes would wrongly count as found.
  for (const [name, sound] of kernels)
    if (selected.test(name) && sound.verify(sound.sass).outcome === 'differs')
      throw new Error(`the sound ${name} differs`)
  const results = changes
    .filter(({ onGpu }) => (values.altered ? onGpu === 'altered' : onGpu !== 'same'))
    .map((change) => {
      const sound = kernels.get(change.kernel)!
      const { outcome, reason } = sound.verify(withChange(sound.sass, change))
      if (outcome !== 'differs')
        console.log(`${change.onGpu}, ${outcome}: ${change.kernel} at ${change.text}${reason ? `; ${reason}` : ''}`)
      return { onGpu: change.onGpu, group: `${change.onGpu}, ${sound.program}`, isFound: outcome === 'differs' }
    })
  const foundIn = (some: typeof results): number => some.filter(({ isFound }) => isFound).length
  for (const alike of groupBy(results, ({ group }) => group))
    console.log(`${alike[0]!.group}: ${foundIn(alike)} of ${alike.length} found`)
  const altered = results.filter(({ onGpu }) => onGpu === 'altered')
  console.log(`Of ${changes.length} changes, ${altered.length} alter the output, and ${foundIn(altered)} are found`)
  if (foundIn(altered) < LEAST_FOUND * altered.length) process.exitCode = 1
}

if (values.draw) draw(values.draw)
else score(positionals[0] ?? join(VALUES_FOLDER, 'changes.json'))
