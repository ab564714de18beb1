import { expect, it } from 'vitest'
import { sassLaunch } from '../../../analysis/machine/launch'
import { Random } from '../../../scripts/random'
import { drawChange, withChange } from '../../../scripts/values/changes'
import { kernelsIn } from '../../../scripts/values/cubin-kernels'
import { runKernel } from '../../../scripts/values/run-kernel'
import { soundKernels } from '../../../scripts/values/sound-kernels'

const kernels = [...(await soundKernels()).values()]

/**
 * Runs a kernel with the executor's fast path on or off. Gives its output, and how many steps each warp had taken at
 * each exit.
 */
function outcomeOf(launcher, recorded, skims, keepsApart) {
  const exits = []
  function executed(step) {
    if (step.plan.control?.kind === 'exit' && step.executing !== 0) exits.push([step.position, step.executing])
  }
  const given = { ...recorded, blocks: recorded.cluster }
  try {
    return { words: runKernel(launcher, given, { observer: { skims, keepsApart, executed }, turn: 97 }), exits }
  } catch (error) {
    if (!error.message.startsWith('the kernel did not end')) throw error
    return { words: error.message, exits }
  }
}

function expectAlike(launcher, recorded, keepsApart, what) {
  const [skimmed, stepped] = [true, false].map((skims) => outcomeOf(launcher, recorded, skims, keepsApart))
  expect(JSON.stringify(skimmed), what).toBe(JSON.stringify(stepped))
  return stepped.exits.length
}

it.each(['sass', 'ptx'])('skims the %s of the recorded kernels to what full steps give', (frontEnd) => {
  const launchers = new Map(
    [...new Set(kernels.map(({ cubin }) => cubin))].flatMap((cubin) => [...kernelsIn(cubin, frontEnd)]),
  )
  kernels.forEach(({ recorded }, nth) =>
    expect(expectAlike(launchers.get(recorded.name), recorded, nth % 2 === 0, recorded.name)).toBeGreaterThan(0),
  )
})

// A random change brings in what a compiler never emits: odd guards, unknown results, and registers used before they are set.
it('skims randomly changed kernels to what full steps give', () => {
  const random = new Random(7n)
  for (const { sass, recorded } of kernels.filter(({ recorded }) => !/lock|ring|cluster/.test(recorded.name))) {
    const change = drawChange(sass, random)
    const changed = withChange(sass, change)
    expectAlike(
      (shape) => sassLaunch(changed, shape),
      recorded,
      change.offset % 32 === 0,
      `${sass.name} ${change.text}`,
    )
  }
})
