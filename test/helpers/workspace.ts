import { existsSync, readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { builtInDisassembler } from '../../analysis/workspace/code/disassembler'
import { readInput } from '../../analysis/workspace/inputs/read-input'
import { Workspace } from '../../analysis/workspace/workspace'
import { memorySource } from '../../parsers/bytes/byte-source'
import { decodersIn } from '../../src-main/engine/decoders'
import { demangle } from '../../src-main/engine/demangler'
import { hostServices } from '../../src-main/host-code/host-services'
import { nvdisasmDisassembler } from '../../src-main/nvdisasm/nvdisasm'
import { fixturePath, fixtureSource } from './fixtures'
import { programPath } from './programs'

export const TABLE_FOLDER = fixturePath('../../parsers/sass/decoder/tables')
const decoders = decodersIn(TABLE_FOLDER)

/**
 * A workspace in this thread. Each input is a fixture's name, or `{ name, bytes }`.
 * It decodes with the shipped tables, unless `decoder` is false, and falls back on nvdisasm only if that is asked for.
 */
export async function workspaceOf(inputs, { decoder = true, nvdisasm = false, sources = null } = {}) {
  const fallback = nvdisasmDisassembler(nvdisasm ? programPath('nvdisasm') : 'none')
  const read = inputs.map(async (input) =>
    typeof input === 'string'
      ? readInput(input, await fixtureSource(input))
      : readInput(input.name, memorySource(Buffer.from(input.bytes))),
  )
  return new Workspace(await Promise.all(read), {
    disassembler: decoder ? builtInDisassembler(decoders, fallback) : fallback,
    host: hostServices([]),
    demangle,
    findSource: (path) => sourceIn(sources, path),
    progress() {},
  })
}

function sourceIn(folder, recorded) {
  const path = folder && join(folder, basename(recorded))
  if (!path || !existsSync(path)) return null
  const text = readFileSync(path, 'utf8')
  return { path, size: Buffer.byteLength(text), lines: text.split('\n') }
}
