import { describe, expect, it } from 'vitest'
import { inspect } from '../../../../analysis/tasks/inspect/inspect'
import { crashOf } from '../../../../analysis/tasks/triage/signature'
import { findWarp, gridOf } from '../../../../analysis/workspace/opened-dump'
import { readAll } from '../../../../parsers/bytes/byte-source'
import { PENDING, RecordWriter } from '../../../helpers/record-writer'
import { workspaceOf } from '../../../helpers/workspace'
import { explain, scaleInto } from './helpers'

const TICKET = 0x7f0000000000n
const [loader, compute] = [{ stream: 0x10n }, { stream: 0x20n }]
const start = () =>
  new RecordWriter()
    .allocate(15, TICKET, 4)
    .fill(15, TICKET, 4, 0)
    .marker(17, 'create', loader)
    .marker(18, 'create', compute)
const hung = (record) => explain(record.marker(26, 'syncStream', { ...compute, result: PENDING }), [])

describe('a hang with no kernel', () => {
  it('names the stream, the value that it waits for, and the last that is written', async () => {
    const record = start()
    for (let step = 0; step < 4; step++)
      record.writeValue(22, TICKET, step, loader).waitValue(23, TICKET, step + 1, compute)
    const { report, said } = await hung(record)
    expect(said.split('\n')).toEqual([
      'The stream made at train.py:18 waits at train.py:23 for a value, in the buffer made at train.py:15, to be at least 4. [derived]',
      'The last value that a stream writes there is 3, at train.py:22, and none ends the wait. [derived]',
      'The host waits at train.py:26 for the stream made at train.py:18. [recorded]',
    ])
    expect(crashOf(report).role).toBe('suspect')
  })

  it('sees that the write is queued behind the wait', async () => {
    const record = start()
      .waitValue(23, TICKET, 1, compute)
      .marker(24, 'record', { ...compute, handle: 7 })
    const { said } = await hung(record.marker(24, 'wait', { ...loader, handle: 7 }).writeValue(25, TICKET, 1, loader))
    expect(said).toContain('The write that would end the wait, at train.py:25, is itself queued behind it. [derived]')
  })

  it('blames no wait that a later write ends', async () => {
    const { said } = await hung(start().waitValue(23, TICKET, 1, compute).writeValue(25, TICKET, 1, loader))
    expect(said).toMatch(/^The host waits at train\.py:26[^\n]*$/)
  })

  it('is not sure of a wait that a kernel may end', async () => {
    const { said } = await hung(start().launch(20, scaleInto(TICKET, TICKET), loader).waitValue(23, TICKET, 1, compute))
    expect(said).toContain('A kernel, the host or another process would have to. [suspected]')
  })
})

describe('threads that spin on a word', () => {
  it('are told of the call that wrote it, if they still read that value', async () => {
    const dump = 'field/stale-lock-hang.nvcudmp.xz'
    const workspace = await workspaceOf([dump])
    const { poll, kernel, sample } = (await inspect(workspace)).waits.find((each) => each.poll)
    const { gridSize, blockSize, parameters } = gridOf(findWarp(workspace, sample.warpId).warp)
    const words = [...new Int32Array(Uint8Array.from(readAll(parameters)).buffer)].map((word) => [
      4,
      BigInt(word >>> 0),
    ])
    const launch = { name: kernel.mangled, grid: gridSize, block: blockSize, parameters: words }
    const saidAfter = async (value) => {
      const lock = BigInt(poll.address)
      const record = new RecordWriter().allocate(7, lock, 4).upload(8, lock, Int32Array.of(value))
      return (await explain(record.launch(9, launch), [dump])).said
    }
    expect(await saidAfter(Number(poll.seen))).toContain(
      'was put there by a copy from the host at train.py:8. [suspected]',
    )
    expect(await saidAfter(Number(poll.seen) + 1)).not.toContain('was put there')
  })
})
