import fc from 'fast-check'
import { expect, it } from 'vitest'
import { auditWorkspace } from '../../../analysis/tasks/audit/audit-report'
import { auditWorker } from '../../../analysis/tasks/audit/audit-worker'
import { InputError } from '../../../parsers/errors'
import { fixtureBytes } from '../../helpers/fixtures'
import { workspaceOf } from '../../helpers/workspace'

const listing = { name: 'listing', bytes: await fixtureBytes('code/policy.sm_90.sass') }

it.each([
  'code/policy.sm_90.cubin',
  'binaries/policy.plain.fatbin',
  'binaries/libpolicy.so.xz',
  'binaries/libpolicy.bsd.a.xz',
])('a damaged %s is refused or audited, and never spoils the listing beside it', async (name) => {
  const whole = await fixtureBytes(name)
  const change = fc.tuple(fc.noBias(fc.nat(whole.length - 1)), fc.nat(255))
  let audited = 0
  await fc.assert(
    fc.asyncProperty(fc.array(change, { minLength: 1, maxLength: 12 }), async (changes) => {
      const bytes = Buffer.from(whole)
      for (const [at, value] of changes) bytes[at] = value
      const workspace = await workspaceOf([{ name, bytes }, listing]).catch((error) => {
        expect(error).toBeInstanceOf(InputError)
      })
      if (!workspace) return
      const report = await auditWorkspace(
        workspace,
        auditWorker(
          async () => workspace,
          (text, code) => text + code.join(),
        ),
        { archs: [], kernels: [] },
      )
      expect(report.policies.filter(({ module }) => module === 'listing')).toHaveLength(4)
      audited++
    }),
    { seed: 3, numRuns: 50 },
  )
  expect(audited).toBeGreaterThan(0)
})
