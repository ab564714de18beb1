import loadCapstone from '@alexaltea/capstone-js'
import type { Decode, DecodedInstruction, MemoryOperand } from '../../analysis/workspace/host-services'
import { lazy } from '../../parsers/lazy'

const WORD = 4
const REGISTER_BYTES: Record<string, number> = { b: 1, h: 2, w: 4, s: 4, x: 8, d: 8, q: 16 }
const ADDRESS = /\[(\w+)(?:, (?:#(-?\w+)|(\w+)(?:, (\w+)(?: #(\d))?)?))?\]/

type Capstone = InstanceType<Awaited<ReturnType<typeof loadCapstone>>['Capstone']>

export const aarch64Decoder = lazy(async (): Promise<Decode> => {
  const library = await loadCapstone()
  const capstone = new library.Capstone(library.ARCH_ARM64, library.MODE_ARM)
  return (bytes, address) => decodeWith(capstone, bytes, address)
})

function decodeWith(capstone: Capstone, bytes: Uint8Array, address: bigint): DecodedInstruction[] {
  let instructions: ReturnType<typeof capstone.disasm>
  try {
    instructions = bytes.length < WORD ? [] : capstone.disasm(bytes, address)
  } catch {
    // Capstone throws if the very first word is not a valid instruction.
    return []
  }
  return instructions.map(({ mnemonic, op_str: operands }, index) => ({
    address: address + BigInt(index * WORD),
    length: WORD,
    text: `${mnemonic} ${operands}`.trim(),
    memory: memoryOperands(mnemonic, operands),
    // Division by zero does not trap on AArch64, where it gives zero.
    divisor: null,
  }))
}

function memoryOperands(mnemonic: string, operands: string): MemoryOperand[] {
  const [text, base, immediate = '0', index, extension, shift = '0'] = ADDRESS.exec(operands) ?? []
  if (!text || !/^(?:[xw]\d+|sp)$/.test(base!)) return []
  const isAtomic = /^(?:cas|swp|(?:ld|st)(?:add|clr|eor|set|[su]m(?:ax|in)))/.test(mnemonic)
  const data = operands.slice(0, operands.indexOf(text)).split(', ').filter(Boolean)
  const narrow = mnemonic.endsWith('sw') ? 4 : REGISTER_BYTES[/[bh]$/.exec(mnemonic)?.[0] ?? '']
  const each = narrow ?? REGISTER_BYTES[/^([a-z])(?:\d+|zr)$/.exec(data.at(-1) ?? '')?.[1] ?? '']
  return [
    {
      terms: [
        { register: base!, scale: 1n, isSigned: false },
        ...(index ? [{ register: index, scale: 1n << BigInt(shift), isSigned: extension === 'sxtw' }] : []),
      ],
      displacement: BigInt(Number(immediate.replace('-', '')) * (immediate.startsWith('-') ? -1 : 1) || 0),
      size: each ? each * (/^(?:ld|st)\w*p(?:sw)?$/.test(mnemonic) ? 2 : 1) : null,
      direction: isAtomic ? 'atomic' : mnemonic.startsWith('ld') ? 'read' : mnemonic.startsWith('st') ? 'write' : null,
      text,
    },
  ]
}
