import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { ROOT } from '../../helpers/cli'

it('builds a command that runs by its path, as a linked one does', () => {
  expect(execFileSync(join(ROOT, 'out/main/cli.cjs'), ['--help']).toString()).toContain('Explain a crash')
})
