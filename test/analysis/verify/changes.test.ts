import { readFileSync } from 'node:fs'
import { expect, it } from 'vitest'
import { withChange } from '../../../scripts/values/changes'
import { soundKernels } from '../../../scripts/values/sound-kernels'
import { fixturePath } from '../../helpers/fixtures'

// What a driver leaves in the rest of a constant bank is not known, so a change that reads there cannot be found.
const changes = JSON.parse(readFileSync(fixturePath('values/changes.json'), 'utf8')).filter(
  ({ text }) => !text.includes('c['),
)
const kernels = await soundKernels()

// scripts/mutate-verified.ts scores all the recorded changes. These kernels need their atomics to be followed in some order.
it.each(['global_atomics', 'shared_atomics', 'cluster_exchange'])(
  'finds the recorded changes of %s that altered its output on an H200',
  (name) => {
    const sound = kernels.get(name)
    const altering = changes.filter(({ kernel, onGpu }) => kernel === name && onGpu === 'altered')
    const outcomes = altering.map((change) => sound.verify(withChange(sound.sass, change)).outcome)
    expect(new Set(outcomes)).toEqual(new Set(['differs']))
    expect(sound.verify(sound.sass).outcome).toBe('same')
  },
)
