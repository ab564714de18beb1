import type { HostImage } from '../../../parsers/host-core/host-image'
import { callsIn } from '../../../parsers/source/host-program'
import { type ParsedName, parseName } from '../../workspace/code/parse-name'
import type { Workspace } from '../../workspace/workspace'
import type { Decode } from '../../workspace/host-services'
import { type CheckedLine, LONGEST_FUNCTION } from './error-check'

/** Matches the prologue of an unoptimised function. Such a function makes its calls in the order of the source. */
const UNOPTIMISED = /^(?:endbr64\n)?push rbp\nmov rbp, rsp\n/

/**
 * Guesses the source line of the call that returns to `returnAddress`, by matching the calls in the caller's machine
 * code with those in its source. Both must call the callee equally often. `files` are searched for the caller's
 * definition.
 */
export function callInFunction(
  { services }: Workspace,
  image: HostImage,
  decode: Decode,
  returnAddress: bigint,
  files: readonly string[],
): CheckedLine | null {
  const caller = image.functionAt(returnAddress - 1n)
  if (!caller || caller.size > LONGEST_FUNCTION) return null
  const nameOf = (symbol: string): ParsedName => parseName(services.demangle(symbol))
  const code = decode(image.readConstant(caller.start, caller.size), caller.start)
  const calls = code.flatMap(({ address, length, text }) => {
    const symbol = text.startsWith('call 0x') && image.functionAt(BigInt(text.slice('call '.length)))
    return symbol ? { end: address + BigInt(length), ...nameOf(symbol.name) } : []
  })
  const own = calls.find(({ end }) => end === returnAddress)
  if (!own) return null
  const [written, other] = files.flatMap((file) => {
    const lines = services.findSource(file)?.lines
    const found = lines && callsIn(lines, nameOf(caller.name).path.at(-1)!, own.path.at(-1)!)
    return found ? { file, found: found.map(({ line, text }) => ({ line, ...parseName(text) })) } : []
  })
  if (!written || other) return null
  // Where the source spells out each call's template arguments, they tell the calls apart.
  const isSpelled = written.found.every(({ templateArguments }) => templateArguments)
  const isAlike = ({ path, templateArguments }: ParsedName): boolean =>
    path.at(-1) === own.path.at(-1) && (!isSpelled || String(templateArguments) === String(own.templateArguments))
  const [inCode, inSource] = [calls.filter(isAlike), written.found.filter(isAlike)]
  const isInOrder = inCode.length === 1 || UNOPTIMISED.test(code.map(({ text }) => `${text}\n`).join(''))
  if (inCode.length !== inSource.length || !isInOrder) return null
  return { file: written.file, line: inSource[inCode.indexOf(own)]!.line }
}
