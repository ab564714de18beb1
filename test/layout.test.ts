import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { OPCODES } from '../analysis/isa/opcodes'
import { ROOT } from './helpers/cli'

it('names no opcode outside analysis/isa, so that adding one touches only its record', () => {
  const files = ['analysis', 'reports'].flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true }).map((name) => join(folder, name)),
  )
  const named = files
    .filter((file) => file.endsWith('.ts') && !file.startsWith('analysis/isa/'))
    .flatMap((file) =>
      [...readFileSync(join(ROOT, file), 'utf8').matchAll(/'([A-Z][A-Z\d_]+)'/g)]
        .filter(([, word]) => OPCODES.has(word))
        .map(([, word]) => `${file}: ${word}`),
    )
  expect(files.length).toBeGreaterThan(100)
  expect(named).toEqual([])
})
