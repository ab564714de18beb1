import { execFileSync } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect } from 'vitest'
import { callInFunction } from '../../../analysis/history/guessed-lines/call-in-function'
import { checkedLine } from '../../../analysis/history/guessed-lines/error-check'
import { memorySource } from '../../../parsers/bytes/byte-source'
import { HostImage } from '../../../parsers/host-core/host-image'
import { decodeX86 } from '../../../src-main/host-code/x86'
import { temporaryFolder } from '../../helpers/cli'
import { itWith, programPath } from '../../helpers/programs'
import { workspaceOf } from '../../helpers/workspace'
import { ASSERT, CHECK_LABELS, explain, withSegment } from '../explain/record/helpers'

const BUILD_ID = '0123456789abcdef'
/** `work` and `other` print where they return to. The first line of a program's `main` is line 10. */
const PRELUDE = `#include <stdio.h>
#include <stdlib.h>
extern char __executable_start;
#define API __attribute__((noipa))
#define TELL printf("%ld\\n", (long)__builtin_return_address(0) - (RELOCATED ? (long)&__executable_start : 0))
API int work(void) { TELL; return 0; } API int other(void) { TELL; return 0; } API const char* text(int e) { return "failed"; }
API void check(int e, const char* call, const char* file, int line) { if (e) exit(1); }
#define CHECK(call) { int e = call; if (e) { fprintf(stderr, "%s:%d: %s", __FILE__, __LINE__, text(e)); exit(1); } }
int main(int count, char** words) {
`

function built(body, flags, helper = '') {
  const folder = temporaryFolder()
  const [source, module] = [join(folder, 'app.c'), join(folder, 'app')]
  writeFileSync(source, `${PRELUDE.replace('int main(', `${helper} int main(`)}${body.join('\n')}\nreturn 0;\n}\n`)
  const isRelocated = !flags.includes('-no-pie')
  const options = [...flags, ...(isRelocated ? ['-fPIE', '-pie'] : ['-fno-PIE']), `-DRELOCATED=${Number(isRelocated)}`]
  execFileSync(programPath('cc'), [...options, '-w', `-Wl,--build-id=0x${BUILD_ID}`, source, '-o', module])
  const addresses = execFileSync(module).toString().trim().split('\n').map(BigInt)
  return { folder, source, module, addresses, image: new HostImage(memorySource(readFileSync(module))) }
}

describe('without debug info', () => {
  for (const flags of [['-O0'], ['-O2'], ['-O3', '-no-pie']])
    itWith('cc')(`a call has the line that its error check would print, with ${flags.join(' ')}`, () => {
      const { image, addresses } = built(
        [
          'CHECK(work());',
          'work();',
          'check(work(), "work()", __FILE__, __LINE__);',
          'if (work()) exit(2);',
          '{ int e = work(); if (count > 5) puts("between"); check(e, "", __FILE__, __LINE__); }',
          'CHECK(work());',
        ],
        flags,
      )
      const lines = addresses.map((address) => checkedLine(image, decodeX86, address)?.line ?? null)
      expect(lines).toEqual([10, null, 12, null, 14, 15])
    })

  itWith('cc')(
    'the line is found where the file is named inside the reporting function, behind a check of the stack',
    () => {
      const report = `__attribute__((noipa, noreturn)) void fail(int e, int line) { fprintf(stderr, "%s %s:%d", text(e), __FILE__, line); exit(1); }`
      const checked = '{ int e = work(); if (e) { if (count > 99) abort(); fail(e, __LINE__); } }'
      const { image, addresses } = built([checked, 'work();', checked], ['-O2'], report)
      expect(addresses.map((address) => checkedLine(image, decodeX86, address)?.line ?? null)).toEqual([10, null, 12])
    },
  )

  async function linesInSource(body, flags, edit = (text) => text) {
    const { folder, source, image, addresses } = built(body, flags)
    writeFileSync(source, edit(readFileSync(source, 'utf8')))
    const workspace = await workspaceOf([], { sources: folder })
    return addresses.map((address) => callInFunction(workspace, image, decodeX86, address, [source])?.line ?? null)
  }
  const CALLS = ['work(); // work();', 'other();', 'work();']

  itWith('cc')('calls are matched to the source by their order, only where the code is not optimised', async () => {
    expect(await linesInSource(CALLS, ['-O0'])).toEqual([10, 11, 12])
    expect(await linesInSource(CALLS, ['-O2', '-fomit-frame-pointer'])).toEqual([null, 11, null])
  })

  itWith('cc')('a source with other calls than the code has gives no line', async () => {
    const lines = await linesInSource(CALLS, ['-O0'], (text) => text.replace('\nother();', '\nother(); work();'))
    expect(lines).toEqual([null, 11, null])
  })

  itWith('cc')('the answer calls such a line probable', async () => {
    const { folder, module, addresses } = built(['CHECK(work());'], ['-O2'])
    const record = withSegment({ python: 0 }).launch(
      [{ module, buildId: BUILD_ID, address: addresses[0] }],
      CHECK_LABELS,
    )
    const { report, fault } = await explain(record, [ASSERT], { sources: folder })
    expect(report.verdict.headline).toMatch(/probably launched from app\.c:10$/)
    expect(fault.launchedFrom).toMatchObject({ confidence: 'suspected', frame: { text: 'CHECK(work());' } })
  })
})
