import { execFileSync } from 'node:child_process'
import { cpSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { readBytecode, saveBytecode } from '../../../src-main/start/bytecode-file'
import { ROOT, temporaryFolder } from '../../helpers/cli'

describe('cached bytecode', () => {
  it('is made by the build, and does not name the folder of the build', () => {
    const program = join(ROOT, 'out/main/cli-program.cjs')
    const bytecode = readBytecode(`${program}.cli.bytecode`, readFileSync(program))
    expect(bytecode.length).toBeGreaterThan(0)
    expect(bytecode.includes(ROOT)).toBe(false)
  })

  it('never stands in for a program that has changed, even to one of the same length', () => {
    const folder = temporaryFolder()
    cpSync(join(ROOT, 'out/main'), folder, { recursive: true })
    const program = join(folder, 'cli-program.cjs')
    writeFileSync(program, readFileSync(program, 'utf8').replace('Explain a crash', 'Explain a CRASH'))
    expect(execFileSync(process.execPath, [join(folder, 'cli.cjs'), '--help']).toString()).toContain('Explain a CRASH')
  })

  it('is passed over if another Node made it, or if it is cut off or missing', () => {
    const file = join(temporaryFolder(), 'bytecode')
    const code = Buffer.from('source')
    expect(readBytecode(file, code)).toBeUndefined()
    saveBytecode(file, code, Buffer.from('compiled'))
    expect(readBytecode(file, code).toString()).toBe('compiled')
    const saved = readFileSync(file, 'utf8')
    for (const other of [
      saved.replace(process.version, 'v1.0.0'),
      saved.replace(process.arch, 'z80'),
      saved.slice(0, -9),
    ]) {
      writeFileSync(file, other)
      expect(readBytecode(file, code)).toBeUndefined()
    }
  })
})
