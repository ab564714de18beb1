import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { unreachableMemory } from '../../../analysis/history/unreachable-memory'
import { inspect } from '../../../analysis/tasks/inspect/inspect'
import { memorySource } from '../../../parsers/bytes/byte-source'
import { CudaDump } from '../../../parsers/cuda-core/dump'
import { MemoryMap } from '../../../parsers/cuda-core/memory'
import { trimDump } from '../../../src-main/capture/recorder/trim-dump'
import { temporaryFolder } from '../../helpers/cli'
import { fixtureBytes } from '../../helpers/fixtures'
import { RecordWriter } from '../../helpers/record-writer'
import { workspaceOf } from '../../helpers/workspace'

/** In this real dump, the kernel's arguments point into the first of these buffers, and nothing into the second. */
const DUMP = 'planted/token.full.nvcudmp.xz'
const [USED, UNUSED, UNUSED_SIZE] = [0x7faaa7e00000n, 0x7faaac800000n, 2 << 20]

const reportOf = async (bytes) => inspect(await workspaceOf([{ name: 'a.nvcudmp', bytes }]))

describe('after a capture', () => {
  it('a dump loses the buffers that its kernel could not reach, and gives the same answer', async () => {
    const folder = temporaryFolder()
    const [dump, record, whole] = [join(folder, 'a.nvcudmp'), join(folder, 'a.flrec'), await fixtureBytes(DUMP)]
    writeFileSync(dump, whole, { mode: 0o600 })
    writeFileSync(
      record,
      new RecordWriter()
        .allocate(1, USED, 2 << 20)
        .allocate(2, UNUSED, UNUSED_SIZE)
        .bytes(),
    )
    trimDump(dump, record)

    expect(readdirSync(folder).sort()).toEqual(['a.flrec', 'a.nvcudmp'])
    expect(statSync(dump)).toMatchObject({ size: whole.length - UNUSED_SIZE, mode: 0o100600 })
    const memory = new CudaDump(memorySource(readFileSync(dump))).globalMemory()
    expect([memory.isWhole, memory.read(USED, 4).length, memory.read(UNUSED, 4).length]).toEqual([true, 4, 0])
    expect(memory.mappingAt(UNUSED)).toEqual({ start: UNUSED, end: UNUSED + BigInt(UNUSED_SIZE) })
    const [before, after] = [await reportOf(whole), await reportOf(readFileSync(dump))]
    expect({ ...after, inputs: null }).toEqual({ ...before, inputs: null })
  })

  it("memory is reached along pointers, and only the program's own is given up", () => {
    const at = (nth) => 0x7f00_0000_0000n + BigInt(nth) * 0x1000n
    const holding = (...pointers) => memorySource(new Uint8Array(BigUint64Array.of(7n, ...pointers).buffer))
    const pointsTo = [[at(2) + 4n], [at(0)], [], [], [at(3)]]
    const ranges = pointsTo.map((pointers, nth) => ({ address: at(nth), contents: holding(...pointers) }))
    // The last range is the driver's.
    const buffers = [0, 1, 2, 3].map((nth) => ({ address: at(nth), size: 16n, kind: 'device' }))
    expect(unreachableMemory(new MemoryMap(ranges), [holding(at(0))], buffers)).toEqual([ranges[1], ranges[3]])
  })
})
