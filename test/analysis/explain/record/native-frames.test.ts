import { execFileSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect } from 'vitest'
import { temporaryFolder } from '../../../helpers/cli'
import { FAULTS_FOLDER, fixturePath } from '../../../helpers/fixtures'
import { itWith, programPath } from '../../../helpers/programs'
import { ASSERT, CHECK_LABELS, explain, LABELS, withSegment } from './helpers'

const BUILD_ID = '0123456789abcdef'
/** It prints where `driver` returns to, which is in a helper that is inlined into `main`. */
const PROGRAM = `#include <stdio.h>
__attribute__((noinline)) void driver(void) { printf("%p", __builtin_return_address(0)); }
static inline __attribute__((always_inline)) void helper(int count) {
  if (count > 0) driver();
  if (count > 5) puts("many");
}
int main(int count, char** words) {
  helper(count);
  return 0;
}
`

async function launchedBy(flags, { compiler = 'cc', buildId = BUILD_ID, sources = null } = {}) {
  const folder = temporaryFolder()
  const [source, module] = [join(folder, 'app.c'), join(folder, 'app')]
  writeFileSync(source, PROGRAM)
  execFileSync(programPath(compiler), [
    '-O2',
    '-no-pie',
    `-Wl,--build-id=0x${BUILD_ID}`,
    ...flags,
    source,
    '-o',
    module,
  ])
  const stack = [
    { module: '/usr/lib/libcudart.so.13', address: 0x1234 },
    { module, buildId, address: BigInt(execFileSync(module).toString()) },
  ]
  const record = withSegment().allocate(stack, LABELS, 128).launch(stack, CHECK_LABELS)
  return explain(record, [ASSERT], { sources: sources ?? folder })
}

describe('a native stack', () => {
  for (const [compiler, ...flags] of [
    ['cc', '-gdwarf-4'],
    ['cc', '-gdwarf-5'],
    ['cc', '-g', '-gz'],
    ['clang', '-gdwarf-5'],
    ['clang', '-gdwarf-5', '-ffunction-sections'],
  ])
    itWith(compiler)(`has the lines of inlined calls, from ${compiler} ${flags.join(' ')}`, async () => {
      const { fault } = await launchedBy(flags, { compiler })
      expect(fault.hostFrames).toMatchObject([
        { function: 'libcudart.so.13+0x1234', isOwn: false },
        { function: 'helper', line: 4, text: 'if (count > 0) driver();', isOwn: true },
        { function: 'main', line: 8, text: 'helper(count);', isOwn: true },
      ])
    })

  itWith('cc')('has only functions without debug info, and says how to get lines', async () => {
    const { report } = await launchedBy([])
    expect(report.verdict.headline).toMatch(/launched from main$/)
    expect(report.verdict.unknowns).toContainEqual(expect.objectContaining({ remedy: expect.stringContaining('-g') }))
  })

  itWith('cc')("then suspects the one place where the kernel's file launches it", async () => {
    const { report } = await launchedBy([], { sources: fixturePath(FAULTS_FOLDER) })
    expect(report.verdict.headline).toMatch(/probably launched from faults\.cu:101$/)
  })

  itWith('cc')('takes no line from another build', async () => {
    const { fault, unknown } = await launchedBy(['-g'], { buildId: 'ffff' })
    expect(fault.launchedFrom).toBeNull()
    expect(unknown).toContain('the lines in app: that very build of it was not found')
  })
})
