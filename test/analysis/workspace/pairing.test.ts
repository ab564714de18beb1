import { expect, it } from 'vitest'
import { inspect } from '../../../analysis/tasks/inspect/inspect'
import { fixtureText } from '../../helpers/fixtures'
import { workspaceOf } from '../../helpers/workspace'

async function linesOf(inputs) {
  const { policies } = await inspect(await workspaceOf(inputs))
  return Object.fromEntries(
    policies.map((use) => [`${use.function} ${use.offset}`, [use.ptx.createdAt, use.ptx.usedAt]]),
  )
}

it("pairs a listing's copies with the lines that the cubin's own table gives", async () => {
  expect(await linesOf(['code/policy.sm_90.sass', 'code/policy.sm_90.ptx'])).toEqual(
    await linesOf(['code/policy.sm_90.cubin']),
  )
})

it('leaves loads open, since ptxas reorders them', async () => {
  const listing = fixtureText('code/policy.sm_90.sass')
    .replace(/\/\* 0x\w+ \*\//g, '')
    .replace(/LDGSTS\S* \[R9[^\]]*\], desc\[UR4\]/g, 'LDG.E R20, desc[UR4]')
  const ptx = fixtureText('code/policy.sm_90.ptx').replace(
    /cp\.async\S*cache_hint \[[^\]]*\], (\[[^\]]*\]), 16,/g,
    'ld.global.L2::cache_hint.b32 %r1, $1,',
  )
  const { policies } = await inspect(
    await workspaceOf([
      { name: 'k.sass', bytes: listing },
      { name: 'k.ptx', bytes: ptx },
    ]),
  )
  const loads = policies.filter(({ instruction }) => instruction.startsWith('LDG.E R20'))
  expect(loads.map((use) => use.ptx.usedAt.length)).toEqual([2, 2])
})
