import { stringAt } from '../../../parsers/bytes/cursor'
import type { HostImage } from '../../../parsers/host-core/host-image'
import type { Decode } from '../../workspace/host-services'

// Most CUDA programs wrap their calls in a macro that prints `__FILE__` and `__LINE__` on failure. Those two are then in
// the x86-64 code that follows the call, even with no debug info. This file follows that code as if the call had failed.

const LONGEST_INSTRUCTION = 15
export const LONGEST_FUNCTION = 1 << 18
const LONGEST_PATH = 1024
const MOST_STEPS = 400
/** The search for the call that prints an error gives up this many calls after the branch that checks it. */
const MOST_CALLS = 4
/** A larger immediate is an address, in a program that is not relocated. */
const LAST_LINE = 1_000_000
const SOURCE_FILE = /^[^\n%]+\.(?:cuh?|c|cc|cpp|cxx|h|hh|hpp|inl)$/

const ARGUMENTS = ['di', 'si', 'dx', 'cx', 'r8', 'r9']
const CHANGED_BY_CALLS = [...ARGUMENTS, 'ax', 'r10', 'r11']
const KEPT_BY_CALLS = ['bx', 'bp', 'r12', 'r13', 'r14', 'r15']
/** A small number, an address, or the error that the call returned. That error is 32 bits wide and is not zero. */
type Value = number | bigint | 'status'

interface Path {
  address: bigint
  /** Registers by the name that all their widths share, and stack slots by their spelling. */
  values: Map<string, Value>
  /** The outcome of the last comparison, if it is known. */
  isEqual: boolean | null
  /**
   * How many host function calls this path has passed since the branch that checks the CUDA error code. Null until it
   * reaches that branch.
   */
  calls: number | null
  hasPassedError?: boolean
  /** Inside a function that reports the error, the numbers that were passed to it. The line must be one of them. */
  passedLines?: number[]
}

export interface CheckedLine {
  file: string
  line: number
}

const keyOf = (operand: string): string =>
  /\[.*\]/.exec(operand)?.[0] ??
  /^r\d+/.exec(operand)?.[0] ??
  operand.replace(/^[re]?([a-d])[xlh]$/, '$1x').replace(/^[re]?([sd]i|[sb]p)l?$/, '$1')

function valueOf({ values }: Path, operand = ''): Value | undefined {
  if (/^(?:0x[\da-f]+|\d+)$/.test(operand)) return Number(operand) < LAST_LINE ? Number(operand) : BigInt(operand)
  const value = values.get(keyOf(operand))
  // What is used as 64 bits is a pointer or a size that the call returned, and no error.
  return value === 'status' && /^r(?:\d+|[a-z]+)$/.test(operand) ? undefined : value
}

function areEqual(a: Value | undefined, b: Value | undefined): boolean | null {
  if (a === undefined || b === undefined) return null
  if (a !== 'status' && b !== 'status') return a === b
  return a === 0 || b === 0 ? false : null
}

function resultOf(path: Path, mnemonic: string, first: string, second = ''): Value | undefined {
  if (/^mov(?:zx)?$/.test(mnemonic)) return valueOf(path, second)
  if (mnemonic === 'lea' && /^\[0x[\da-f]+\]$/.test(second)) return BigInt(second.slice(1, -1))
  if (/^setn?e$/.test(mnemonic) && path.isEqual !== null) return Number(path.isEqual === (mnemonic === 'sete'))
  return mnemonic === 'xor' && first === second ? 0 : undefined
}

const partsOf = (text = 'ret'): [mnemonic: string, operands: string] =>
  /^(\S+) ?(.*)$/.exec(text)!.slice(1) as [string, string]

function execute(path: Path, mnemonic: string, operands: string): void {
  const [first = '', second] = operands.split(', ')
  const result = resultOf(path, mnemonic, first, second)
  if (mnemonic === 'cmp') path.isEqual = areEqual(valueOf(path, first), valueOf(path, second))
  else if (mnemonic === 'test') path.isEqual = first === second ? areEqual(valueOf(path, first), 0) : null
  else if (!/^(?:push|nop|endbr)/.test(mnemonic)) {
    if (result === undefined) path.values.delete(keyOf(first))
    else path.values.set(keyOf(first), result)
    if (!/^(?:mov|lea|set|pop)/.test(mnemonic)) path.isEqual = null
  }
}

/** The file and line among a call's arguments. The line comes right after the file, or else right before it. */
function placeIn(image: HostImage, values: (Value | undefined)[]): CheckedLine | null {
  for (const [nth, value] of values.entries()) {
    const file = typeof value === 'bigint' ? stringAt(image.readConstant(value, LONGEST_PATH), 0) : ''
    const line = [values[nth + 1], values[nth - 1]].find((each) => typeof each === 'number')
    // `std::cerr << __FILE__` passes the name with its length.
    if (SOURCE_FILE.test(file) && line && line !== file.length) return { file, line }
  }
  return null
}

/** A compiler keeps a file's name in a register across calls, so the addresses that the function has loaded are noted. */
function startOf(image: HostImage, decode: Decode, address: bigint): Path {
  const path: Path = { address, values: new Map(), isEqual: null, calls: null }
  const { start = address } = image.functionAt(address - 1n) ?? {}
  const before = decode(image.readConstant(start, Math.min(Number(address - start), LONGEST_FUNCTION)), start)
  // A `pop` is on the way out of the function, and so has not run.
  for (const { text } of before) if (!text.startsWith('pop')) execute(path, ...partsOf(text))
  const kept = [...path.values].filter(([key, value]) => KEPT_BY_CALLS.includes(key) && typeof value === 'bigint')
  return { ...path, values: new Map([...kept, ['ax', 'status']]), isEqual: null }
}

/** The line that the program would print if the call that returns to an address failed. Null if it checks no such thing. */
export function checkedLine(image: HostImage, decode: Decode, returnAddress: bigint): CheckedLine | null {
  const paths = [startOf(image, decode, returnAddress)]
  const seen = new Set<string>()
  for (const path of paths)
    while (seen.size < MOST_STEPS && !seen.has(`${path.address} ${path.calls}`)) {
      seen.add(`${path.address} ${path.calls}`)
      const [instruction] = decode(image.readConstant(path.address, LONGEST_INSTRUCTION), path.address)
      const [mnemonic, rest] = partsOf(instruction?.text)
      const target = /^0x[\da-f]+$/.test(rest) ? BigInt(rest) : null
      const hasError = path.calls !== null || [...path.values.values()].includes('status')
      if (!hasError || mnemonic === 'ret' || (mnemonic.startsWith('j') && target === null)) break
      path.address += BigInt(instruction!.length)
      if (mnemonic === 'call') {
        const values = ARGUMENTS.map((name) => path.values.get(name))
        path.hasPassedError ||= values.includes('status')
        // After `exit`, the code runs on into the handler of some other call, so a later place counts only with this error.
        const isReport = path.calls === null ? values.includes('status') : path.calls === 0 || path.hasPassedError
        const place = isReport && placeIn(image, values)
        if (place && (path.passedLines?.includes(place.line) ?? true)) return place
        // If all calls of a reporting function pass the same file, the compiler moves that name into the function.
        const passedLines = values.filter((each) => typeof each === 'number')
        if (target !== null && !path.passedLines && !path.calls && values.includes('status') && passedLines.length > 0)
          paths.push({ ...path, address: target, values: new Map(path.values), passedLines })
        if (path.calls !== null && ++path.calls === MOST_CALLS) break
        for (const name of CHANGED_BY_CALLS) path.values.delete(name)
        path.isEqual = null
      } else if (mnemonic === 'jmp') path.address = target!
      else if (/^jn?e$/.test(mnemonic) && path.isEqual !== null) {
        if (path.isEqual === (mnemonic === 'je')) path.address = target!
        path.calls ??= 0
      } else if (mnemonic.startsWith('j')) {
        // Destructors can run before the error is tested, and a check of the stack before it is reported. A branch after
        // the error has been used belongs to some other statement.
        if (path.calls !== null && (path.calls > 0 || ![...path.values.values()].includes('status'))) break
        paths.push({ ...path, address: target!, values: new Map(path.values) })
      } else execute(path, mnemonic, rest)
    }
  return null
}
