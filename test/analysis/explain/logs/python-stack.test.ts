import { describe, expect, it } from 'vitest'
import { inspect } from '../../../../analysis/tasks/inspect/inspect'
import { workspaceOf } from '../../../helpers/workspace'

describe("Python's stack", () => {
  const beside = async (text) =>
    (await inspect(await workspaceOf(['dumps/assert.nvcudmp.xz', { name: 'log.txt', bytes: text }]))).faults[0]

  it('is that of the thread which was busy when the driver aborted', async () => {
    const { hostFrames, claims } = await beside(`Fatal Python error: Aborted

Thread 0x00007f01 (most recent call first):
  File "/usr/lib/python3.12/threading.py", line 359 in wait

Thread 0x00007f02 (most recent call first):
  File "/venv/lib/python3.12/site-packages/torch/nn/functional.py", line 2567 in embedding
  File "/src/train.py", line 23 in step
`)
    expect(hostFrames.map(({ line }) => line)).toEqual([2567, 23])
    expect(claims.map(({ text }) => text).join()).toContain('Python was at train.py:23, in step')
  })

  it("is read from a CUDA error's traceback, and from no other", async () => {
    const traceback = (line, error) =>
      `Traceback (most recent call last):\n  File "a.py", line 1, in <module>\n    run()\n  File "a.py", line ${line}, in run\n    x.item()\n${error}\n`
    const { hostFrames } = await beside(
      traceback(5, 'KeyError: 3') + traceback(9, 'RuntimeError: CUDA error: device-side assert triggered'),
    )
    expect(hostFrames.map(({ line }) => line)).toEqual([9, 1])
  })
})
