import { execFile } from 'node:child_process'
import { mkdtemp, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { type Disassembler, NoDisassembly } from '../../analysis/workspace/code/disassembler'
import { statementOf } from '../../parsers/listing/dialects'
import { parseInstruction, resolveNumericTarget, undecodedInstruction } from '../../parsers/sass/instruction'
import { INSTRUCTION_SIZE, type Instruction } from '../../parsers/sass/model'
import { describeScratchError, isSystemError } from '../files/system-error'

const OPEN_A_LISTING = 'open a listing of the same build (cuobjdump -sass PROGRAM) beside it'
const NOP = Uint8Array.of(0x18, 0x79, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xc0, 0x0f, 0)
const TIME_LIMIT_MS = 60_000
const EXTRA_MS_PER_WORD = 2
/**
 * If nvdisasm does not say which word is illegal, that word is found by bisection. Each run takes half a second to
 * start, so the search ends after this many.
 */
const MOST_RUNS = 48

interface Run {
  listing: string | null
  complaint: string
}

/** Takes the result of `locateNvdisasm`. Temporary files go into `scratchFolder`. */
export function nvdisasmDisassembler(
  program: string | null,
  scratchFolder: string = tmpdir(),
  timeLimitMs = TIME_LIMIT_MS,
): Disassembler {
  return {
    name: 'nvdisasm',
    async disassemble(arch, pieces, signal) {
      if (program === null || program === 'none')
        throw new NoDisassembly(
          program === null ? 'nvdisasm was not found' : 'nvdisasm is switched off',
          `Give its path with --nvdisasm (it needs no GPU; conda-forge has it as cuda-nvdisasm), or ${OPEN_A_LISTING}.`,
        )
      if (arch < 70) throw unsupported(arch)

      // Raw mode decodes just these bytes, however large their module, and takes relocated code as well.
      const wholeWords = pieces.map((piece) => piece.subarray(0, piece.length - (piece.length % INSTRUCTION_SIZE)))
      let folder: string | undefined
      try {
        folder = await mkdtemp(join(scratchFolder, 'faultline-'))
        const decoder = new RawDecoder(
          program,
          arch,
          join(folder, 'code.bin'),
          Buffer.concat(wholeWords),
          timeLimitMs,
          signal,
        )
        return splitIntoPieces(await decoder.decodeAll(), wholeWords)
      } catch (error) {
        throw isSystemError(error) ? describeScratchError(error) : error
      } finally {
        if (folder) await rm(folder, { recursive: true, force: true })
      }
    },
  }
}

function unsupported(arch: number): NoDisassembly {
  return new NoDisassembly(
    `this nvdisasm cannot decode sm_${arch}`,
    `Use one from a toolkit that can, or ${OPEN_A_LISTING}.`,
  )
}

function splitIntoPieces(statements: (string | undefined)[], pieces: readonly Uint8Array[]): Instruction[][] {
  let first = 0
  return pieces.map((piece) => {
    const base = BigInt(first * INSTRUCTION_SIZE)
    const instructions = Array.from({ length: piece.length / INSTRUCTION_SIZE }, (_, index) => {
      const offset = index * INSTRUCTION_SIZE
      const instruction = parseInstruction(statements[first + index] ?? '', offset) ?? undecodedInstruction(offset)
      resolveNumericTarget(instruction, base)
      return instruction
    })
    first += instructions.length
    return instructions
  })
}

/**
 * Runs nvdisasm on raw code. One illegal word makes it print nothing, so such words are found and replaced with NOPs.
 */
class RawDecoder {
  private readonly statements: (string | undefined)[] = []
  private readonly illegalWords = new Set<number>()
  private runs = 0

  constructor(
    private readonly program: string,
    private readonly arch: number,
    private readonly file: string,
    private readonly code: Buffer,
    private readonly timeLimitMs: number,
    private readonly signal: AbortSignal | undefined,
  ) {}

  async decodeAll(): Promise<(string | undefined)[]> {
    await this.decode(0, this.code.length / INSTRUCTION_SIZE)
    return this.statements
  }

  private async decode(first: number, end: number): Promise<void> {
    if (first === end || this.runs++ >= MOST_RUNS) return
    const { listing, complaint } = await this.run(first, end)
    if (listing !== null) {
      for (const [, address, rest] of listing.matchAll(/^\s*\/\*([\da-f]+)\*\/\s*(.*)$/gm)) {
        const word = parseInt(address!, 16) / INSTRUCTION_SIZE
        if (!this.illegalWords.has(word)) this.statements[word] = statementOf(rest!)
      }
      return
    }
    const named = [...complaint.matchAll(/at address (0x[\da-f]+)/g)]
      .map((match) => Math.floor(Number(match[1]) / INSTRUCTION_SIZE))
      .filter((word) => word >= first && word < end && !this.illegalWords.has(word))
    for (const word of named) {
      this.illegalWords.add(word)
      this.code.set(NOP, word * INSTRUCTION_SIZE)
    }
    if (named.length > 0) await this.decode(first, end)
    else if (end - first > 1) {
      const middle = (first + end) >>> 1
      await this.decode(first, middle)
      await this.decode(middle, end)
    }
  }

  private async run(first: number, end: number): Promise<Run> {
    await writeFile(this.file, this.code.subarray(first * INSTRUCTION_SIZE, end * INSTRUCTION_SIZE))
    const args = ['-b', `SM${this.arch}`, '--base-address', String(first * INSTRUCTION_SIZE), this.file]
    const timeout = this.timeLimitMs + (end - first) * EXTRA_MS_PER_WORD
    const options = {
      signal: this.signal,
      timeout,
      killSignal: 'SIGKILL',
      maxBuffer: Infinity,
      encoding: 'latin1',
    } as const
    return new Promise((resolve, reject) => {
      execFile(this.program, args, options, (error, listing, complaint) => {
        if (this.signal?.aborted) reject(this.signal.reason)
        else if (!error && listing.includes('/*')) resolve({ listing, complaint })
        else if (/nvdisasm error/.test(complaint)) resolve({ listing: null, complaint })
        else if (/option 'binary'/.test(complaint)) reject(unsupported(this.arch))
        else {
          const how = error?.killed
            ? 'did not finish in time'
            : `failed: ${complaint.trim().split('\n')[0] || 'it printed no listing'}`
          reject(new NoDisassembly(`${this.program} ${how}`, `Choose another with --nvdisasm, or ${OPEN_A_LISTING}.`))
        }
      })
    })
  }
}
