import { stringAt } from '../../../parsers/bytes/cursor'
import type { HostImage } from '../../../parsers/host-core/host-image'
import type { Decode } from '../../workspace/host-services'

// Most CUDA programs wrap their calls in a macro that prints `__FILE__` and `__LINE__` on failure. Those two are then in
// the x86-64 code that follows the call, even with no debug info. This file follows that code as if the call had failed.

const LONGEST_INSTRUCTION = 15
export const LONGEST_FUNCTION = 1 << 18
const LONGEST_PATH = 1024
const MOST_STEPS = 400
/** The search for the call that prints an error gives up after this many calls past the branch that tests the error. */
const MOST_CALLS = 4
/** The largest plausible line number. A larger immediate is taken for an address in a program that is not relocated. */
const LAST_LINE = 1_000_000
const SOURCE_FILE = /^[^\n%]+\.(?:cuh?|c|cc|cpp|cxx|h|hh|hpp|inl)$/

const ARGUMENTS = ['di', 'si', 'dx', 'cx', 'r8', 'r9']
const CHANGED_BY_CALLS = [...ARGUMENTS, 'ax', 'r10', 'r11']
const KEPT_BY_CALLS = ['bx', 'bp', 'r12', 'r13', 'r14', 'r15']
/**
 * A value that is tracked along a path: a small number, an address, or `status`, the error code that the CUDA call
 * returned. That code is 32 bits wide, and is assumed to be non-zero.
 */
type Value = number | bigint | 'status'

interface Path {
  address: bigint
  /**
   * The known values. A register's key is the same for all its widths (`ax` for `eax` and `rax`), and a stack slot's
   * key is its operand text.
   */
  values: Map<string, Value>
  /** The outcome of the last comparison, if it is known. */
  isEqual: boolean | null
  /**
   * How many host function calls this path has passed since the branch that checks the CUDA error code. Null until it
   * reaches that branch.
   */
  calls: number | null
  hasPassedError?: boolean
  /**
   * Set once the path has entered a function that reports the error: the small numbers that were passed to that
   * function. The line number must be one of them.
   */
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
  // If the result is read as 64 bits, the call returned a pointer or a size, and not an error code.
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
    // `std::cerr << __FILE__` passes the file name with its length, which must not be mistaken for a line number.
    if (SOURCE_FILE.test(file) && line && line !== file.length) return { file, line }
  }
  return null
}

/**
 * Builds the state just after the CUDA call returns. A compiler can keep the address of `__FILE__` in a callee-saved
 * register across calls, so this scans the function up to the call for addresses loaded into those registers.
 */
function startOf(image: HostImage, decode: Decode, address: bigint): Path {
  const path: Path = { address, values: new Map(), isEqual: null, calls: null }
  const { start = address } = image.functionAt(address - 1n) ?? {}
  const before = decode(image.readConstant(start, Math.min(Number(address - start), LONGEST_FUNCTION)), start)
  // A `pop` belongs to an epilogue, which cannot have run before this call, so it is skipped.
  for (const { text } of before) if (!text.startsWith('pop')) execute(path, ...partsOf(text))
  const kept = [...path.values].filter(([key, value]) => KEPT_BY_CALLS.includes(key) && typeof value === 'bigint')
  return { ...path, values: new Map([...kept, ['ax', 'status']]), isEqual: null }
}

/**
 * Finds the file and line that the program would print if the call that returns to `returnAddress` failed. Null if no
 * such error check is found.
 */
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
        // This walk does not stop at a call to `exit`, and can fall through into the error handler of another CUDA
        // call. So after a handler's first call, a file and line count only if the path has passed this error code to a
        // call.
        const isReport = path.calls === null ? values.includes('status') : path.calls === 0 || path.hasPassedError
        const place = isReport && placeIn(image, values)
        if (place && (path.passedLines?.includes(place.line) ?? true)) return place
        // If every caller of a reporting function passes the same file name, the compiler moves that constant into the
        // function. So the walk also follows the call into that function.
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
        // Both sides of an unrelated branch are followed, because destructors can run before the error is tested, and a
        // stack check before it is reported. But a branch after the error has been used belongs to another statement.
        if (path.calls !== null && (path.calls > 0 || ![...path.values.values()].includes('status'))) break
        paths.push({ ...path, address: target!, values: new Map(path.values) })
      } else execute(path, mnemonic, rest)
    }
  return null
}
