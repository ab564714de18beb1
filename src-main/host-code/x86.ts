import {
  Decoder,
  DecoderOptions,
  Formatter,
  FormatterSyntax,
  type Instruction,
  InstructionInfoFactory,
  MemorySizeExt,
  Mnemonic,
  OpAccess,
  OpKind,
  Register,
  type UsedMemory,
} from 'iced-x86'
import type { DecodedInstruction, MemoryOperand } from '../../analysis/workspace/host-services'

const formatter = new Formatter(FormatterSyntax.Intel)
Object.assign(formatter, {
  hexPrefix: '0x',
  hexSuffix: '',
  uppercaseHex: false,
  spaceAfterOperandSeparator: true,
  branchLeadingZeros: false,
  showBranchSize: false,
})
const infoFactory = new InstructionInfoFactory()

const nameOf = (register: Register): string => Register[register].toLowerCase()

export function decodeX86(bytes: Uint8Array, address: bigint): DecodedInstruction[] {
  const decoder = new Decoder(64, bytes, DecoderOptions.None)
  decoder.ip = address
  const decoded: DecodedInstruction[] = []
  for (let isValid = true; isValid && decoder.canDecode;) {
    const instruction = decoder.decode()
    isValid = !instruction.isInvalid
    if (isValid) decoded.push(describe(instruction))
    instruction.free()
  }
  decoder.free()
  return decoded
}

function describe(instruction: Instruction): DecodedInstruction {
  const text = formatter.format(instruction)
  const info = infoFactory.info(instruction)
  const used = info.usedMemory() as UsedMemory[]
  const memory = used.map((each) => memoryOperand(each, instruction, text))
  for (const each of [info, ...used]) each.free()
  const divides = instruction.mnemonic === Mnemonic.Div || instruction.mnemonic === Mnemonic.Idiv
  const register = instruction.op0Kind === OpKind.Register ? nameOf(instruction.op0Register) : null
  return { address: instruction.ip, length: instruction.length, text, memory, divisor: divides ? { register } : null }
}

function memoryOperand(used: UsedMemory, { hasLockPrefix }: Instruction, text: string): MemoryOperand {
  const term = (register: string, scale = 1): MemoryOperand['terms'] =>
    register === 'none' ? [] : [{ register, scale: BigInt(scale), isSigned: false }]
  const hasBase = used.segment === Register.FS || used.segment === Register.GS
  const onlyReads = used.access === OpAccess.Read || used.access === OpAccess.CondRead
  return {
    terms: [
      ...term(hasBase ? `${nameOf(used.segment)}_base` : 'none'),
      ...term(nameOf(used.base)),
      ...term(nameOf(used.index), used.scale),
    ],
    displacement: used.displacement,
    size: MemorySizeExt.size(used.memorySize) || null,
    direction: hasLockPrefix ? 'atomic' : onlyReads ? 'read' : 'write',
    text: /\[.*?\]/.exec(text)?.[0] ?? 'the stack',
  }
}
