import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { soughtFor } from '../../../../analysis/explain/record/set-in-source'
import { assignmentsTo, launchOperands } from '../../../../parsers/source/host-program'
import { temporaryFolder } from '../../../helpers/cli'
import { fixturePath } from '../../../helpers/fixtures'
import { RecordWriter } from '../../../helpers/record-writer'
import { explain, launchIn, linesOf } from './helpers'

describe('the line that set', () => {
  it("a struct's member is named if the host copied the bad value", async () => {
    const [dump, sources] = ['programs/struct_of_pointers.nvcudmp.xz', fixturePath('src/programs')]
    const launch = await launchIn(dump)
    const [table, where] = [launch.parameters[0][1], ['/src/struct_of_pointers.cu:27']]
    const made = () => new RecordWriter().allocate(where, table, 96)
    const unwritten = await explain(made().launch(where, launch), [dump], { sources })
    expect(unwritten.said).not.toContain('is set at')

    const bytes = new BigUint64Array(12).fill(0x5578_6381_1040n)
    const { said, fault } = await explain(made().upload(where, table, bytes).launch(where, launch), [dump], { sources })
    expect(said).toContain('A member named charge is set at struct_of_pointers.cu:26. [suspected]')
    expect(linesOf(fault.cause.frames)[0]).toBe(26)
  })

  it('an argument is named', async () => {
    const [dump, sources] = ['planted/pitch.light.nvcudmp.xz', temporaryFolder()]
    const launch = await launchIn(dump)
    const names = launch.parameters.map((_, nth) => `a${nth}`)
    writeFileSync(
      join(sources, 'app.cu'),
      `int main() {\n  int a1 = 2008;\n  int a2 = 1;\n  k<<<1, 1>>>(${names.join()});\n}`,
    )
    const { said } = await explain(new RecordWriter().launch(['/src/app.cu:4'], launch), [dump], { sources })
    expect(said).toContain('That argument is set at app.cu:2. [suspected]')
  })
})

describe('a write that runs off its buffer', () => {
  it('leads to the grid only if no test of the kernel bounds it', () => {
    const facts = (limits) => [{ kind: 'overran', data: { limits } }]
    const soughtWith = (limits) => soughtFor({ fault: { facts: facts(limits) } }, null, 'k<<<grid, 256>>>(p);', false)
    expect([soughtWith([]), soughtWith([{ value: '9' }])]).toEqual([{ what: 'grid', name: 'grid' }, null])
  })
})

describe("the host's source", () => {
  it.each([
    ['k<float><<<grid, dim3(32, 8)>>>(a, f(b, c), {1, 2});', 'grid', ['a', 'f(b, c)', '{1, 2}']],
    ['k<<<dim3(n, 2), 256>>>(p->x);', 'dim3(n, 2)', ['p->x']],
    ['kernel[blocks, 256](a, b)', 'blocks', []],
  ])("has a launch's operands: %s", (statement, grid, all) => {
    expect(launchOperands(statement)).toEqual({ grid, arguments: all })
  })

  it("has a variable's assignments, in the launch's own function only", () => {
    const lines = [
      'void other() {',
      '  int grid = 3;',
      '}',
      'int main() {',
      '  dim3 block(32), grid(n / 32);',
      '  if (grid == 0 || p.grid = 1) use(grid); // grid = 2',
      '  grid.z += 1;',
      '  k<<<grid, block>>>();',
      '  grid = 4;',
    ]
    expect(assignmentsTo(lines, 8, 'grid')).toEqual([7, 5])
  })
})
