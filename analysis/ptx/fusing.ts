import { remember } from '../../parsers/lazy'
import type { PtxInstruction } from '../../parsers/ptx/model'
import { namesIn } from '../../parsers/ptx/operands'

/**
 * Matches what ptxas may fuse a multiply with: an add or a subtract with no explicit rounding mode. It also matches
 * stores that ptxas may turn into moves once it has inlined calls, since their values may then reach such an add.
 */
const MAY_BE_FUSED_WITH = /^(?:(?:add|sub)(?!.*\.r[nzmp]\b).*\.b?f\d|st\.(?:param|local|[bfv]\d))/
/** ptxas can still fuse a multiply and an add if these instructions lie between them. */
const PASSES_ON = /^(?:mov|neg|abs|selp|cvt(?:\.ftz)?\.(b?f\d+)\.\1$)/

/**
 * Finds the registers whose values may reach an add that ptxas is free to contract into an FMA. It ignores control flow
 * and scopes, so it may list too many.
 */
export function summedRegisters(instructions: readonly PtxInstruction[]): Set<string> {
  const summed = new Set<string>()
  const copiedFrom = new Map<string, string[]>()
  for (const { opcode, operands } of instructions) {
    const sources = (): string[] => operands.slice(1).flatMap(namesIn)
    if (MAY_BE_FUSED_WITH.test(opcode)) for (const name of sources()) summed.add(name)
    else if (PASSES_ON.test(opcode))
      for (const name of namesIn(operands[0])) remember(copiedFrom, name, () => []).push(...sources())
  }
  for (const name of summed) for (const source of copiedFrom.get(name) ?? []) summed.add(source)
  return summed
}
