import { readInput } from '../../analysis/inputs/read-input'
import { Workspace } from '../../analysis/workspace'
import { memorySource } from '../../parsers/bytes/byte-source'
import { demangle } from '../../src-main/engine/demangler'
import { hostServices } from '../../src-main/host-code/host-services'
import { nvdisasmDisassembler } from '../../src-main/nvdisasm/nvdisasm'
import { fixtureSource } from './fixtures'
import { programPath } from './programs'

/**
 * A workspace in this thread. Each input is a fixture's name, or `{ name, bytes }`.
 * It has no disassembler unless `nvdisasm` is true, so most tests open a listing beside their dump.
 */
export async function workspaceOf(inputs, { nvdisasm = false } = {}) {
  const read = inputs.map(async (input) =>
    typeof input === 'string'
      ? readInput(input, await fixtureSource(input))
      : readInput(input.name, memorySource(Buffer.from(input.bytes))),
  )
  return new Workspace(await Promise.all(read), {
    disassembler: nvdisasmDisassembler(nvdisasm ? programPath('nvdisasm') : 'none'),
    host: hostServices([]),
    demangle,
    findSource: () => null,
    progress() {},
  })
}
