import { inspect } from '../../../../analysis/tasks/inspect/inspect'
import { RecordWriter } from '../../../helpers/record-writer'
import { workspaceOf } from '../../../helpers/workspace'

/** In this real dump, element 21 of `labels` fails an assert that it be below 10. */
export const ASSERT = 'dumps/assert.nvcudmp.xz'
export const LABELS = 0x7fcf5fe02800n
export const CHECK_LABELS = {
  name: '_Z12check_labelsPKii',
  parameters: [
    [8, LABELS],
    [4, 10],
  ],
}

/** Another kernel of the same module. It reads `from` and writes `to`. */
export const scaleInto = (from, to, count = 32, more = {}) => ({
  name: '_Z10scale_intoPKfPfi',
  parameters: [
    [8, from],
    [8, to],
    [4, count],
  ],
  ...more,
})

/** 32 labels, of which all but element 21 are sound. */
export const labelsWith = (value) => Int32Array.from({ length: 32 }, (_, nth) => (nth === 21 ? value : 1))

/** A record in which PyTorch has one segment around `LABELS`. */
export const withSegment = (options = {}) => new RecordWriter(options).allocate(1, 0x7fcf5fe00000n, 2 << 20)

export async function explain(record, others = [ASSERT], options = {}) {
  const bytes = Buffer.isBuffer(record) ? record : record.bytes()
  const report = await inspect(await workspaceOf([...others, { name: 'run.flrec', bytes }], options))
  const { claims, unknowns } = report.verdict
  return {
    report,
    fault: report.faults[0],
    said: claims.map(({ text, confidence }) => `${text} [${confidence}]`).join('\n'),
    unknown: unknowns.map(({ what, because }) => `${what}: ${because}`).join('\n'),
  }
}

/** The launch that a real dump is of, as a record would have it. */
export async function launchIn(dump) {
  const [{ kernel, launch, arguments: all }] = (await inspect(await workspaceOf([dump]))).faults
  return { name: kernel.mangled, ...launch, parameters: all.map(({ size, value }) => [size, BigInt(value)]) }
}

export const linesOf = (frames) => frames.map(({ line }) => line)
