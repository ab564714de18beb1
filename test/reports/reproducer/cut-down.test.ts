import { expect, it } from 'vitest'
import { cutDown } from '../../../reports/reproducer/cut-down'

const PTX = `.version 8.4
.target sm_90
.address_size 64
.visible .entry k(.param .u64 in)
{
.reg .b32 %r<9>;
.reg .b64 %rd<2>;
.shared .align 4 .b8 stage[4];
ld.param.u64 %rd1, [in];
mov.u32 %r1, stage;
mov.u32 %r4, 7;
cp.async.ca.shared.global [%r1], [%rd1], 4;
cp.async.wait_all;
ld.shared.u32 %r2, [%r1];
mov.u32 %r5, 8;
st.global.v2.u32 [%rd1], {%r2, %r4};
}
`

it('keeps the waits of a kernel and the writes of what it reads, though it would go wrong without them', async () => {
  const least = await cutDown(PTX, 'k', async (ptx) => ptx.includes('st.global') && ptx.includes('cp.async.ca'))
  expect(least.trim()).toBe(PTX.replace('mov.u32 %r5, 8;\n', '').trim())
})
