import type { HostCore, HostThread } from '../../../parsers/host-core/host-core'
import type { DecodedInstruction, HostServices, MemoryOperand } from '../../workspace/host-services'
import type { LoadedBinary } from './find-binary'

const BEFORE = 4
const AFTER = 2
/** If the PC is further than this from its function's start, decoding begins shortly before the PC instead. */
const LONGEST_RUN_UP = 1n << 14n
const SHORT_RUN_UP = 64n
const LONGEST_INSTRUCTION = 15

/** A stopped thread, with the memory that its core and its binary hold. */
export class MachineState {
  constructor(
    readonly core: HostCore,
    readonly thread: HostThread,
    private readonly binary: LoadedBinary | null,
  ) {}

  read(address: bigint, length: number): Uint8Array {
    const held = this.core.read(address, length)
    return held.length > 0 || !this.binary ? held : this.binary.image.readConstant(address - this.binary.bias, length)
  }

  /** Reads a register by any of its names, such as `rcx`, `ecx`, `cx`, `cl`, `ch`, `r8d` or `w1`. */
  register(name: string): { value: bigint; bits: number } | null {
    const [whole, bits, shift] = wholeRegister(name)
    const value = /^[xw]zr$/.test(name) ? 0n : this.thread.registers.get(whole)
    return value === undefined ? null : { value: BigInt.asUintN(bits, value >> shift), bits }
  }

  addressOf({ terms, displacement }: MemoryOperand): bigint | null {
    let address = displacement
    for (const { register, scale, isSigned } of terms) {
      const found = this.register(register)
      if (!found) return null
      address += (isSigned ? BigInt.asIntN(found.bits, found.value) : found.value) * scale
    }
    return BigInt.asUintN(64, address)
  }

  /**
   * Decodes the instruction at the PC and its neighbours. The earlier ones are included only if decoding them ends
   * exactly at the PC.
   */
  async instructions(host: HostServices, functionStart: bigint | null): Promise<DecodedInstruction[]> {
    const { architecture } = this.core
    const { pc } = this.thread
    const decoder = await host.decoder(architecture)
    const decode = (start: bigint, length: number): DecodedInstruction[] => decoder(this.read(start, length), start)
    const ahead = decode(pc, (AFTER + 1) * LONGEST_INSTRUCTION).slice(0, AFTER + 1)

    const starts = functionStart !== null && pc - functionStart <= LONGEST_RUN_UP ? [functionStart] : []
    // x86 decoding that starts in the middle of an instruction resynchronises after a few instructions, so the earliest
    // start is the most reliable and is tried first.
    for (let back = SHORT_RUN_UP; back > 0n; back -= architecture === 'aarch64' ? 4n : 1n) starts.push(pc - back)
    for (const start of starts) {
      if (start === pc) break
      const before = decode(start, Number(pc - start))
      const last = before.at(-1)
      if (last && last.address + BigInt(last.length) === pc) return [...before.slice(-BEFORE), ...ahead]
    }
    return ahead
  }
}

function wholeRegister(name: string): [whole: string, bits: number, shift: bigint] {
  const [, numbered, suffix] = /^(r\d+)([dwlb])$/.exec(name) ?? []
  if (numbered) return [numbered, suffix === 'd' ? 32 : suffix === 'w' ? 16 : 8, 0n]
  if (/^w\d+$/.test(name)) return [`x${name.slice(1)}`, 32, 0n]
  if (/^e(?:[a-d]x|[sd]i|[sb]p)$/.test(name)) return [`r${name.slice(1)}`, 32, 0n]
  if (/^(?:[a-d]x|[sd]i|bp)$/.test(name)) return [`r${name}`, 16, 0n]
  if (/^[a-d][lh]$/.test(name)) return [`r${name[0]}x`, 8, name[1] === 'h' ? 8n : 0n]
  return /^(?:[sd]i|[sb]p)l$/.test(name) ? [`r${name.slice(0, 2)}`, 8, 0n] : [name, 64, 0n]
}
