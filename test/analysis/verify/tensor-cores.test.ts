import { describe, expect, it } from 'vitest'
import { listKernels, verifyKernels } from '../../../analysis/tasks/verify/verify-worker'
import { EVERYTHING } from '../../../analysis/workspace/code/selection'
import { fixtureBytes } from '../../helpers/fixtures'
import { workspaceOf } from '../../helpers/workspace'

/** The outcome for one kernel of a cubin, beside its PTX with some text replaced. */
async function outcomeOf(file, kernel, [before, after] = ['', '']) {
  // A cubin can hold its PTX too, which then counts before the file.
  const inputs = [`code/${file}.cubin`, `code/${file}.ptx`].map(async (name) => {
    const text = Buffer.from(await fixtureBytes(name)).toString('latin1')
    return { name, bytes: Buffer.from(text.replaceAll(before, after), 'latin1') }
  })
  const workspace = await workspaceOf(await Promise.all(inputs))
  const ids = listKernels(workspace, '0', EVERYTHING).kernels.map(({ id }) => id)
  const chosen = ids.filter((id) => workspace.catalog.function(id).name === kernel)
  return (await verifyKernels(workspace, chosen)).verdicts[0].verified.outcome
}

const PIPELINES = 'pipelines.sm_90'

describe.each([
  [PIPELINES, 'int4_gemm', ['{%r83, %r84, %r85, %r86}, {%r94', '{%r83, %r85, %r84, %r86}, {%r94']],
  [PIPELINES, 'halves', ['{%r3, %r4};', '{%r4, %r3};']],
  [PIPELINES, 'bfloats', ['{%r25, %r26}, {%r30}', '{%r25, %r26}, {%r31}']],
  [PIPELINES, 'tensor_floats', ['{%r30, %r31}, {%r1', '{%r31, %r30}, {%r1']],
  [PIPELINES, 'bytes', ['{%r25, %r26}, {%r30}', '{%r25, %r27}, {%r30}']],
  [PIPELINES, 'group_negated', ['1, -1, 1, 1, 0;', '1, 1, 1, 1, 0;']],
  [PIPELINES, 'group_halves', ['%rd6, 0, 1, -1, 1;', '%rd6, 0, 1, -1, 0;']],
  [PIPELINES, 'group_tensor_floats', ['%r36, %r37}, %rd6', '%r37, %r36}, %rd6']],
  [PIPELINES, 'group_bytes', ['%rd6, %rd6, 1;', '%rd6, %rd6, 0;']],
  [PIPELINES, 'group_small_floats', ['%rd6, %rd6, 1, 1, 1;', '%rd6, %rd6+2, 1, 1, 1;']],
  ['tma_matmul.sm_90', 'tma_matmul', ['[%rd10, {%r62, %r148}]', '[%rd10, {%r148, %r62}]']],
])('what feeds the tensor cores in %s, %s', (file, kernel, change) => {
  it('is the same as its PTX', async () => expect(await outcomeOf(file, kernel)).toBe('same'))
  it('differs from PTX with another operand', async () => expect(await outcomeOf(file, kernel, change)).toBe('differs'))
})
