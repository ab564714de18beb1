import { describe, expect, it } from 'vitest'
import { cachePolicy } from '../../../analysis/checks/cache-policy'
import { policyText } from '../../../analysis/model/format'
import { inspect } from '../../../analysis/tasks/inspect/inspect'
import { readNvidiaListing } from '../../../parsers/listing/nvidia-listing'
import { fixtureBytes, fixtureText } from '../../helpers/fixtures'
import { workspaceOf } from '../../helpers/workspace'

const HINTS_PTX = fixtureText('binaries/hints.sm_90.ptx')

function check(listing, name, ptxText) {
  const fn = readNvidiaListing(listing.split('\n')).find((each) => name === null || each.name.includes(name))
  const place = { function: fn.name, functionName: fn.name, functionId: '0.0', arch: null, module: 'test' }
  return cachePolicy.run(fn, {
    place: () => place,
    ptx: ptxText ? [{ ptx: { label: 'test.ptx', text: () => ptxText } }] : [],
  })
}

/** A kernel from statements that end in semicolons. */
function kernel(statements, first = 0) {
  const lines = statements.split(';').slice(0, -1)
  const numbered = lines.map((line, at) => `/*${(16 * (first + at)).toString(16).padStart(4, '0')}*/ ${line.trim()} ;`)
  return ['code for sm_90', 'Function : k', ...numbered].join('\n')
}

const rows = ({ policies }) => policies.map((use) => `${use.status}: ${policyText(use)}`)

describe.each([80, 90, 120])('policies that ptxas built for sm_%i', async (arch) => {
  const listing = String(await fixtureBytes(`binaries/hints.sm_${arch}.sass.xz`))
  const named = (name, ptx) =>
    check(
      listing.replace(`Function : ${name}\n`, 'Function : chosen\n'),
      'chosen',
      ptx?.replace(`.entry ${name}(`, '.entry chosen('),
    )

  it.each([
    ['first', ['paired: evict_first']],
    ['last_half', ['paired: evict_last for 0.5']],
    ['normal_then_first', ['paired: evict_normal for 0.3125, else evict_first']],
    ['unchanged', ['paired: evict_unchanged for 0.0625']],
    ['literal', ['paired: evict_last']],
    ['parameter', ['paired: a kernel argument']],
    ['converted', ['paired: a kernel argument']],
    ['from_memory', ['unknown: computed at run time']],
    ['either', ['paired: evict_first or evict_last']],
    ['variable_fraction', ['paired: evict_last for a computed fraction']],
    ['range', ['paired: evict_last for a range, else evict_first']],
    ['in_loop', ['paired: evict_last']],
    ['accesses', ['first', 'last', 'first', 'last', 'first', 'last'].map((name) => `paired: evict_${name}`)],
    ['copy_hinted', ['paired: evict_last']],
    ['copy_plain', []],
    ['unused', []],
  ])('names the policy in %s, with PTX and without', (name, expected) => {
    const [alone, withPtx] = [named(name), named(name, HINTS_PTX)]
    expect([rows(alone), rows(withPtx)]).toEqual([expected, expected])
    expect([...alone.findings, ...withPtx.findings]).toEqual([])
    const lines = HINTS_PTX.split('\n')
    for (const { ptx } of withPtx.policies) expect(lines[ptx.usedAt[0] - 1]).toContain('cache_hint')
  })

  it.each([
    ['copy_folded', 'evict_last'],
    ['copy_folded_parameter', 'a kernel argument'],
  ])('finds %s miscompiled from sm_90 on', (name, policy) => {
    const result = named(name)
    expect(rows(result)).toEqual([`${arch === 80 ? 'paired' : 'broken'}: ${policy}`])
    expect(result.findings.map(({ severity }) => severity)).toEqual(arch === 80 ? [] : ['error'])
  })

  if (arch >= 90)
    it('traces bulk and tensor copies, and pairs each with its line', () => {
      const lines = HINTS_PTX.split('\n')
      const pairs = named('bulk', HINTS_PTX).policies.map(({ instruction, value, ptx }) => [
        instruction.split(' ')[0],
        value,
        ptx.usedAt.map((line) => lines[line - 1].trim().split('.').slice(3, 6).join('.')).join(),
      ])
      expect(pairs).toEqual([
        ['UBLKCP.S.G', '0x12f0000000000000', 'shared::cta.global.mbarrier::complete_tx::bytes'],
        ['UBLKCP.G.S', '0x14f0000000000000', 'global.shared::cta.bulk_group'],
        ['UBLKPF.L2', null, 'prefetch.L2.global'],
        ['UTMALDG.2D', '0x12f0000000000000', 'tensor.2d.shared::cta'],
        ['UTMASTG.2D', '0x1000000000000000', 'tensor.2d.global'],
      ])
    })
})

describe('the miscompiled LDGSTS', () => {
  const listing = fixtureText('code/policy.sm_90.sass')
  const BUILD = 'UMOV UR5, 0x12f00000; ULDC UR4, c[0x0][0x218];'
  const COPY = 'LDGSTS.E.BYPASS.128 [R9+UR0], desc[UR1][R4.64]; EXIT;'

  it('gets one error, with the registers that were meant', () => {
    const { findings, policies } = check(listing, 'ILb1', fixtureText('code/policy.sm_90.ptx'))
    expect(findings).toMatchObject([
      {
        severity: 'error',
        offsets: ['0x190', '0x1a0'],
        registers: ['UR0', 'UR1'],
        related: [{ offset: '0xd0' }, { offset: '0x130' }],
      },
    ])
    expect(findings[0].message).toContain('the shared base in UR4 and the cache policy (evict_first) in UR5')
    expect(policies[0]).toMatchObject({ status: 'broken', fraction: 1, ptx: { source: { line: 10 } } })
  })

  it("is the cause of a dump's fault, and gets a sibling from the same module", async () => {
    const report = await inspect(await workspaceOf(['dumps/policy.nvcudmp.xz', 'code/policy.sm_90.sass']))
    expect(report.verdict.claims.map(({ text }) => text).join()).toContain('ptxas 13.0.88 miscompiled')
    expect(report.findings.find(({ rule }) => rule === 'cache-policy').advice.at(-1)).toContain('stream_tiles<false>')
    expect(report.policies.map(({ status }) => status)).toEqual(['broken', 'broken'])
  })

  it('keeps its policy when either of two pairs of registers could be meant', () => {
    const result = check(kernel(`${BUILD} UMOV UR9, UR5; ULDC UR8, c[0x0][0x218]; ${COPY}`), null)
    expect(rows(result)).toEqual(['broken: evict_first'])
    expect(result.findings[0].message).toContain('it computed the shared base and the cache policy (evict_first), but')
  })

  it('is healthy once the field is set, odd descriptor register and all', () => {
    const result = check(listing.replaceAll('+UR0', '+UR4').replaceAll('desc[UR1]', 'desc[UR5]'), 'ILb1')
    expect(result.findings).toEqual([])
    expect(rows(result)).toEqual(['paired: evict_first', 'paired: evict_first'])
  })

  it('is healthy if UR0 and UR1 do hold the base and the policy', () => {
    expect(check(kernel(`UMOV UR1, 0x12f00000; UMOV UR0, 0x400; ${COPY}`), null)).toMatchObject({
      findings: [],
      policies: [{ status: 'paired' }],
    })
  })

  it.each([
    ['in a fragment', kernel(BUILD + COPY, 8)],
    ['after an unknown instruction', kernel(`NEWOP UR9; ${BUILD} ${COPY}`)],
    ['where UR1 holds something else', kernel(`S2UR UR0, SR_CTAID.X; S2UR UR1, SR_CTAID.Y; ${BUILD} ${COPY}`)],
  ])('is only suspected %s', (_, text) => {
    expect(check(text, null)).toMatchObject({ findings: [{ severity: 'warning' }], policies: [{ status: 'unknown' }] })
  })
})

describe('other descriptors', () => {
  it('proves one undefined in a tensor copy', () => {
    const { findings } = check(kernel('UMOV UR4, URZ; UTMALDG.2D [UR8], [UR6], desc[UR4]; EXIT;'), null)
    expect(findings).toMatchObject([{ severity: 'error', registers: ['UR5'] }])
  })

  it('does not fold a value that changes in a loop', () => {
    const loop =
      'UMOV UR5, 0x12f00000; LDG.E R0, desc[UR4][R2.64]; UIADD3 UR5, UR5, 0x2000000, URZ; @P0 BRA 0x10; EXIT;'
    expect(check(kernel(loop), null).policies).toMatchObject([{ status: 'unknown', policy: null, value: null }])
  })

  it('does not take a descriptor that was saved on the stack for a policy', () => {
    const { policies } = check(
      kernel('LDL.64 R4, [R1]; R2UR UR4, R4; R2UR UR5, R5; LDG.E R0, desc[UR4][R2.64]; EXIT;'),
      null,
    )
    expect(policies).toEqual([])
  })

  it('finds an argument through an indexed load, as unoptimised code has', () => {
    const load =
      'MOV R4, 0x8; LDC.64 R4, c[0x0][R4+0x210]; R2UR UR4, R4; R2UR UR5, R5; LDG.E R0, desc[UR4][R2.64]; EXIT;'
    expect(rows(check(kernel(load), null))).toEqual(['paired: a kernel argument'])
  })

  it('says nothing of a plain access in a fragment', () => {
    expect(check(kernel('LDG.E R0, desc[UR4][R2.64];', 8), null)).toMatchObject({ findings: [], policies: [] })
  })

  it('notes a hint of the PTX that no instruction has', () => {
    const ptx =
      '.entry k() { createpolicy.fractional.L2::evict_last.b64 %p; ld.global.L2::cache_hint.b32 %r, [%a], %p; }'
    const { findings } = check(kernel('ULDC.64 UR4, c[0x0][0x208]; LDG.E R0, desc[UR4][R2.64]; EXIT;'), null, ptx)
    expect(findings).toMatchObject([{ severity: 'note', offsets: ['0x10'] }])
  })
})
