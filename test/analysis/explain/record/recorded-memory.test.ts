import { describe, expect, it } from 'vitest'
import { inspect } from '../../../../analysis/tasks/inspect/inspect'
import { RecordWriter } from '../../../helpers/record-writer'
import { workspaceOf } from '../../../helpers/workspace'
import { explain, launchIn } from './helpers'

/** A real dump without memory, in which one lane's index is bad. */
const DUMP = 'dumps/gather-light.nvcudmp.xz'
const POINTERS_FROM = 1n << 40n

async function withLaunch(record) {
  const launch = await launchIn(DUMP)
  for (const [, value] of launch.parameters) if (value >= POINTERS_FROM) record.allocate(3, value, 512)
  return record.launch(9, launch)
}

describe('a dump without memory', () => {
  it('has its lanes judged by what the program had allocated, in place of their distance', async () => {
    const [alone] = (await inspect(await workspaceOf([DUMP]))).faults
    const { fault, said } = await explain(await withLaunch(new RecordWriter()), [DUMP])
    expect(said).toContain('outside all the memory that the program had allocated')
    expect(fault.access).toMatchObject({ address: alone.access.address, confidence: 'derived' })
    expect(new Set(fault.lanes.map(({ status }) => status))).toEqual(new Set(['fine', 'culprit']))
    expect(alone.claims.map(({ text }) => text).join()).not.toContain('allocated')
  })

  it('is not judged so if memory was given back while the kernel may have run', async () => {
    const other = 0x7e00_0000_0000n
    const record = await withLaunch(new RecordWriter().allocate(2, other, 2 << 20, 'mapped'))
    const { said } = await explain(record.free(10, other, 'mapped'), [DUMP])
    expect(said).not.toContain('had allocated')
  })
})
