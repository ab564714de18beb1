import { listKernels, verifyKernels } from '../../../analysis/tasks/verify/verify-worker'
import { EVERYTHING } from '../../../analysis/workspace/code/selection'
import { fixturePath } from '../../helpers/fixtures'
import { workspaceOf } from '../../helpers/workspace'

export const miscompile = (name) => fixturePath(`miscompiles/${name}`)

/** Verifies the first kernel in some inputs, which are given as `workspaceOf` takes them. */
export async function verdictOn(...inputs) {
  const workspace = await workspaceOf(inputs)
  const { kernels } = listKernels(workspace, '0', EVERYTHING)
  return (await verifyKernels(workspace, [kernels[0].id])).verdicts[0]
}

/** A kernel `(in, out, n)`. It has the thread's number in %t and R0, in[t] in %x and R2, and writes %r and R3 to out[t]. */
export function verdictFor(ptx, sass) {
  const source = `.version 8.4
.target sm_90
.address_size 64
.func (.param .b32 result) twice(.param .b32 given) {
  .reg .b32 %v;
  ld.param.b32 %v, [given];
  add.u32 %v, %v, %v;
  st.param.b32 [result], %v;
  ret;
}
.extern .func __assertfail();
.visible .entry k(.param .u64 in, .param .u64 out, .param .u32 n) .maxntid 64 {
  .reg .pred %p;
  .reg .b32 %t, %x, %a, %b, %r;
  .reg .b64 %in, %out, %at;
  .shared .align 4 .b8 tile[1024];
  ld.param.u64 %in, [in];
  ld.param.u64 %out, [out];
  mov.u32 %t, %tid.x;
  mad.wide.u32 %at, %t, 4, %in;
  ld.global.u32 %x, [%at];
  mad.wide.u32 %at, %t, 4, %out;
  ${ptx}
  st.global.u32 [%at], %r;
  ret;
}`
  const lines = `S2R R0, SR_TID.X; LDC.64 R4, c[0x0][0x210]; LDC.64 R6, c[0x0][0x218]; ULDC.64 UR4, c[0x0][0x208];
    IMAD.WIDE.U32 R4, R0, 0x4, R4; IMAD.WIDE.U32 R6, R0, 0x4, R6; LDG.E R2, desc[UR4][R4.64]; ${sass};
    STG.E desc[UR4][R6.64], R3; EXIT`.split(/;\s*/)
  const listing = lines.map((line, nth) => `/*${(16 * nth).toString(16).padStart(4, '0')}*/ ${line} ;`).join('\n')
  return verdictOn(
    { name: 'k.sass', bytes: `.target sm_90\nFunction : k\n${listing}\n` },
    { name: 'k.ptx', bytes: source },
  )
}
