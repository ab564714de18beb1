import { execFileSync } from 'node:child_process'
import { describe, expect, it } from 'vitest'
import { Cubin } from '../../parsers/cubin/cubin'
import { readNvidiaListing } from '../../parsers/listing/nvidia-listing'
import { nvdisasmDisassembler } from '../../src-main/nvdisasm/nvdisasm'
import { fixturePath, fixtureSource } from '../helpers/fixtures'
import { itWith, programPath } from '../helpers/programs'

const cubinOf = async (name) => new Cubin(await fixtureSource(`code/${name}.cubin`))

describe('a cubin', () => {
  it('gives its functions, their parameters and the ptxas that built them', async () => {
    const cubin = await cubinOf('faults.sm_90')
    const relax = cubin.functions().find(({ name }) => name.includes('relax'))
    expect([cubin.arch, cubin.ptxas(), cubin.functions().length, relax.kind]).toEqual([90, '13.0.88', 10, 'kernel'])
    expect(relax.localFunctions.map(({ offset }) => offset)).toEqual([0x90, 0x140])
    expect(cubin.attributes(relax).parameters).toEqual([0x210, 0x218, 0x220].map((offset) => ({ offset, size: 8 })))
  })

  for (const name of ['faults.sm_90', 'attention.sm_100'])
    itWith('nvdisasm')(`agrees with nvdisasm on every inline chain and branch target of ${name}`, async () => {
      const program = programPath('nvdisasm')
      const cubin = await cubinOf(name)
      const printed = execFileSync(program, ['-gi', '-c', fixturePath(`code/${name}.cubin`)], {
        encoding: 'utf8',
        maxBuffer: 1 << 26,
      })
      const listing = readNvidiaListing(printed.split('\n'))
      const decoded = await nvdisasmDisassembler(program).disassemble(
        cubin.arch,
        cubin.functions().map((fn) => cubin.code(fn)),
      )
      const places = (frames = []) => frames.map(({ file, line }) => `${file}:${line}`)
      expect(listing).toHaveLength(cubin.functions().length)
      cubin.functions().forEach((fn, at) => {
        const listed = listing.find((each) => each.name === fn.name)
        expect(
          decoded[at].map(({ offset, opcode, targets }) => [opcode, targets, places(cubin.frames(fn, offset))]),
        ).toEqual(
          listed.instructions.map(({ offset, opcode, targets }) => [
            opcode,
            targets,
            places(listed.frames.get(offset)),
          ]),
        )
      })
    })
})
