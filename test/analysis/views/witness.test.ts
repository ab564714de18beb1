import { existsSync, readdirSync } from 'node:fs'
import { expect, it } from 'vitest'
import { verifyKernels } from '../../../analysis/tasks/verify/verify-worker'
import { witnessView } from '../../../analysis/views/witness'
import { fixturePath } from '../../helpers/fixtures'
import { workspaceOf } from '../../helpers/workspace'

/** The builds at -O0 are right, and so is count-buckets. */
const MISCOMPILED = readdirSync(fixturePath('miscompiles')).filter((name) =>
  /(?<!-O0|count-buckets)\.sm_\d+\.cubin$/.test(name),
)

/** Splits each result into its words of 32 bits, in hex. */
const wordsOf = ({ results }) =>
  results.flatMap(({ value }) =>
    [0n, 32n].map((shift) => `0x${BigInt.asUintN(32, BigInt(value ?? 0) >> shift).toString(16)}`),
  )

it.each(MISCOMPILED)('marks the steps of %s that give the values in its finding', async (cubin) => {
  const names = [cubin, cubin.replace(/\..*/, '.ptx')].map((name) => `miscompiles/${name}`)
  const workspace = await workspaceOf(names.filter((name) => existsSync(fixturePath(name))))
  const { verdicts } = await verifyKernels(
    workspace,
    workspace.catalog.modules[0].functions().map(({ id }) => id),
  )
  const { finding } = verdicts.find((each) => each.finding)
  const [{ ptx, sass }, shown] = await Promise.all(
    ['parting', 'effect'].map((mark) => witnessView(workspace, { faults: [] }, finding.functionId, mark)),
  )
  const [{ offset, message }] = finding.related
  const [, got, expected] = / gives (0x\w+), where \S+ gives (0x\w+)/.exec(message) ?? []
  expect(sass.steps[sass.parting ?? sass.effect].place).toBe(Number(offset))
  if (got) expect(wordsOf(sass.steps[sass.parting])).toContain(got)
  if (expected) expect(wordsOf(ptx.steps[ptx.parting])).toContain(expected)
  expect([shown.sass.thread, shown.sass.blockIndex]).toEqual([finding.witness.thread, finding.witness.blockIndex])
})
