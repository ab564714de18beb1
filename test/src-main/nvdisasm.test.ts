import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { Cubin } from '../../parsers/cubin/cubin'
import { locateNvdisasm } from '../../src-main/nvdisasm/locate'
import { nvdisasmDisassembler } from '../../src-main/nvdisasm/nvdisasm'
import { temporaryFolder } from '../helpers/cli'
import { fixtureSource } from '../helpers/fixtures'
import { itWith, programPath } from '../helpers/programs'

describe('nvdisasm', () => {
  itWith('nvdisasm')('decodes the words around illegal ones', async () => {
    const cubin = new Cubin(await fixtureSource('code/faults.sm_90.cubin'))
    const code = Uint8Array.from(cubin.code(cubin.functions().at(-1)).subarray(0, 64))
    code.fill(0, 16, 32)
    const [instructions] = await nvdisasmDisassembler(programPath('nvdisasm')).disassemble(90, [code])
    expect(instructions.map(({ opcode }) => opcode)).toEqual(['LDC', '???', 'S2UR', 'LDC'])
  })

  it('is looked for in the stated order', () => {
    const root = temporaryFolder()
    const install = (folder) => {
      mkdirSync(join(root, folder), { recursive: true })
      writeFileSync(join(root, folder, 'nvdisasm'), '', { mode: 0o755 })
      return join(root, folder, 'nvdisasm')
    }
    const [chosen, onPath, inToolkit] = ['chosen', 'path', 'cuda/bin'].map(install)
    const environment = { PATH: join(root, 'path'), CUDA_HOME: join(root, 'cuda') }
    expect(locateNvdisasm('none', { ...environment, FAULTLINE_NVDISASM: chosen })).toBe('none')
    expect(locateNvdisasm(undefined, { ...environment, FAULTLINE_NVDISASM: chosen })).toBe(chosen)
    expect(locateNvdisasm(undefined, environment)).toBe(onPath)
    expect(locateNvdisasm(undefined, { ...environment, PATH: '' })).toBe(inToolkit)
    expect(locateNvdisasm(undefined, { ...environment, FAULTLINE_CUDA_BIN: join(root, 'chosen') })).toBe(chosen)
    expect(locateNvdisasm(undefined, { ...environment, FAULTLINE_CUDA_BIN: root })).toBeNull()
  })
})
