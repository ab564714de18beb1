import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { miscompile } from '../../analysis/verify/helpers'
import { faultline, temporaryFolder } from '../../helpers/cli'

/** Writes the reproducer of a miscompiled kernel that has some more statements. `ptx` is null if none was written. */
async function reproduced(statements, hidden) {
  const [given, folder] = [join(temporaryFolder(), 'k.ptx'), temporaryFolder()]
  writeFileSync(given, readFileSync(miscompile('carry-in.ptx'), 'utf8').replace('shl.b32', `${statements} shl.b32`))
  const { status, stderr } = await faultline(
    ['reproduce', miscompile('carry-in.sm_90.cubin'), given, '--hide', hidden, '-o', folder],
    { env: { FAULTLINE_CUDA_BIN: temporaryFolder() } },
  )
  const written = join(folder, 'kernel.ptx')
  return { status, stderr, ptx: existsSync(written) ? readFileSync(written, 'utf8') : null }
}

// The redactor splits a name at `$` and checks each piece, so it misses a hidden word that contains `$`. The final
// privacy check must catch it.
it('writes nothing if a hidden word stays in the PTX', async () => {
  expect(await reproduced('.reg .b32 acme$next;', 'acme$next')).toEqual({
    status: 2,
    stderr: expect.stringContaining('kernel.ptx would hold a hidden word'),
    ptx: null,
  })
})

it("takes a hidden word out of the user's names, and leaves it in PTX's own words", async () => {
  const { ptx } = await reproduced('.reg .b32 my_global;', 'global')
  expect(ptx).toContain('st.global')
  expect(ptx).not.toContain('my_global')
})

it('takes a hidden word out of a numbered range of registers', async () => {
  const { ptx } = await reproduced('.reg .b32 %acme<12>; mov.u32 %acme11, %x;', 'acme')
  expect(ptx).toContain('.reg .b32 %HIDDEN$<12>; mov.u32 %HIDDEN$11, %x;')
})
