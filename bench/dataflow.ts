// Times the checks on the largest fixture, on ten copies of it joined into one function, and on shapes that strain data flow.
import { readFileSync } from 'node:fs'
import xz from 'xz-decompress'
import { checkFunction } from '../analysis/checks/run-checks'
import { memorySource } from '../parsers/bytes/byte-source'
import { Cubin } from '../parsers/cubin/cubin'
import { parseInstruction } from '../parsers/sass/instruction'
import { INSTRUCTION_SIZE, type Instruction, type SassFunction } from '../parsers/sass/model'
import { placeOf } from '../scripts/sass-sample/sample'
import { findProgram } from '../src-main/nvdisasm/locate'
import { nvdisasmDisassembler } from '../src-main/nvdisasm/nvdisasm'

const PATTERN_SIZE = 5000

async function loadDft(): Promise<SassFunction> {
  const packed = readFileSync(new URL('../test/fixtures/code/dft.sm_90.cubin.xz', import.meta.url))
  const bytes = await new Response(new xz.XzReadableStream(new Blob([packed]).stream())).arrayBuffer()
  const cubin = new Cubin(memorySource(new Uint8Array(bytes)))
  const fn = cubin.functions()[0]!
  const [instructions] = await nvdisasmDisassembler(findProgram('nvdisasm')).disassemble(cubin.arch, [cubin.code(fn)])
  return cubin.describe(fn, instructions!)
}

/** Each copy branches to the next where it would exit. */
function repeated(fn: SassFunction, copies: number): SassFunction {
  const size = fn.instructions.length * INSTRUCTION_SIZE
  const instructions = Array.from({ length: copies }, (_, copy) =>
    fn.instructions.map((instruction): Instruction => {
      const offset = instruction.offset + copy * size
      if (instruction.opcode === 'EXIT' && copy < copies - 1)
        return parseInstruction(instruction.text.replace('EXIT', 'BRA'), offset)!.copy({ targets: [(copy + 1) * size] })
      return instruction.copy({ offset, targets: instruction.targets?.map((target) => target + copy * size) ?? null })
    }),
  ).flat()
  return { ...fn, instructions, localFunctions: [], code: null }
}

/** A statement may end in `>N`, to name the instruction N after it as its target. */
function fromPattern(like: SassFunction, pattern: readonly string[], size: number): SassFunction {
  const prologue = [
    'S2R R0, SR_TID.X',
    'MOV R2, RZ',
    'MOV R3, RZ',
    'ULDC.64 UR4, c[0x0][0x208]',
    'ISETP.NE.AND P0, PT, R0, RZ, PT',
  ]
  const body = Array.from({ length: Math.round(size / pattern.length) }, () => pattern).flat()
  const instructions = [...prologue, ...body, 'BAR.SYNC 0x0', 'EXIT'].map((line, index) => {
    const [statement, distance] = line.split(' >')
    const instruction = parseInstruction(statement!, index * INSTRUCTION_SIZE)!
    return distance ? instruction.copy({ targets: [(index + Number(distance)) * INSTRUCTION_SIZE] }) : instruction
  })
  return { ...like, instructions, localFunctions: [], code: null }
}

const PATTERNS: Record<string, readonly string[]> = {
  'guarded writes': ['@P0 IADD3 R4, R0, 0x1, RZ', 'STG.E desc[UR4][R2.64], R4'],
  'divergent branches': [
    'BSSY B0',
    '@P0 BRA >2',
    'LDG.E R4, desc[UR4][R2.64]',
    'BSYNC B0',
    'SHFL.UP PT, R5, R4, 0x1, RZ',
  ],
  loops: ['IADD3 R0, R0, 0x1, RZ', 'ISETP.LT.AND P1, PT, R0, 0x40, PT', '@P1 BRA >-2', '@P0 EXIT'],
  'unrejoined branches': ['@P0 BRA >2', 'STG.E desc[UR4][R2.64], R0'],
}

function measure(title: string, fn: SassFunction): void {
  const [cpu, start] = [process.cpuUsage(), performance.now()]
  // A copy, because results are kept for each function.
  checkFunction({ ...fn }, { place: () => placeOf(fn, 'bench'), ptx: [] })
  const { user, system } = process.cpuUsage(cpu)
  const [wall, busy] = [performance.now() - start, (user + system) / 1000].map(Math.round)
  console.log(`${title}: ${fn.instructions.length} instructions in ${wall} ms, ${busy} ms of CPU`)
}

const dft = await loadDft()
measure('dft, first run', dft)
measure('dft, again', dft)
measure('dft ×10', repeated(dft, 10))
for (const [name, pattern] of Object.entries(PATTERNS)) {
  measure(name, fromPattern(dft, pattern, PATTERN_SIZE))
  measure(`${name} ×10`, fromPattern(dft, pattern, 10 * PATTERN_SIZE))
}
