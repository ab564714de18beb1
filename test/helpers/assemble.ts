import { checkFunction } from '../../analysis/checks/run-checks'
import { memorySource } from '../../parsers/bytes/byte-source'
import { Cubin } from '../../parsers/cubin/cubin'
import { readNvidiaListing } from '../../parsers/listing/nvidia-listing'
import { placeOf } from '../../scripts/sass-sample/sample'
import { nvdisasmDisassembler } from '../../src-main/nvdisasm/nvdisasm'
import { fixtureBytes, fixtureText } from './fixtures'
import { programPath } from './programs'

/** A function from statements, one to a line or between semicolons. `name:` is a label, and `>name` refers to it. */
export function assemble(source, overrides = {}) {
  let index = 0
  const lines = source
    .split(/[;\n]/)
    .map((line) => line.trim())
    .filter(Boolean)
    .map((line) =>
      line.endsWith(':')
        ? `.${line}`
        : `/*${(index++ * 16).toString(16).padStart(4, '0')}*/ ${line.replace(/>(\w+)/, '`(.$1)')} ;`,
    )
  return { ...readNvidiaListing(['.target sm_90', 'Function : f', ...lines])[0], ...overrides }
}

export const auditOf = (fn) => checkFunction(fn, { place: () => placeOf(fn, 'test'), ptx: [] })

export const listedFunctions = (name) => readNvidiaListing(fixtureText(name).split('\n'))

export async function cubinFunctions(name) {
  const cubin = new Cubin(memorySource(await fixtureBytes(name)))
  const code = cubin.functions().map((fn) => cubin.code(fn))
  const decoded = await nvdisasmDisassembler(programPath('nvdisasm')).disassemble(cubin.arch, code)
  return cubin.functions().map((fn, at) => cubin.describe(fn, decoded[at]))
}
