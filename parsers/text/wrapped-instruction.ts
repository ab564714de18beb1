const GUARD = String.raw`@!?U?P[\dT]`
/** An instruction of cuobjdump, nvdisasm or CuAssembler that has not reached its semicolon. */
const UNFINISHED = /^\s*(?:\[[\w:-]{12,32}\]\s*)?\/\*[\da-f]{4,16}\*\/(?:\s+([@A-Z][^;/]*))?\s*$/
/** Matches an instruction from cuda-gdb that was broken before its operands. cuda-gdb prints no semicolon. */
const GDB_WITHOUT_OPERANDS = new RegExp(
  String.raw`^\s*(?:\*?[*=]> *){0,2}0x[\da-f]{6,16} <[^\s>]*>:(?:\s+(${GUARD}))?(?:\s+([A-Z][\w.]*))?\s*$`,
)
const OPCODE_ALONE = new RegExp(String.raw`^(?:${GUARD} +)?[A-Z][\w.]*$`)
const GUARD_ALONE = new RegExp(`^${GUARD}$`)
const OPERAND_START = /^[-!~|]*(?:U?[RP](?:\d+|[ZT])\b|S?B\d+\b|[a-z]*\[|0x|`)/
const OWN_LINE = /^\s*(?:$|\/[*/]|\[B[\d-]{6}:|[.$\w]+:|#)/

/** If two rows are one instruction, gives the text to put between them. Otherwise gives null. */
export function glueWithinInstruction(text: string, next: string): string | null {
  if (OWN_LINE.test(next)) return null
  const unfinished = UNFINISHED.exec(text)
  if (unfinished) {
    if (!/;|,\s*$/.test(next)) return null
    return endsAtSpace(unfinished[1] ?? '', next) ? ' ' : ''
  }
  const shown = GDB_WITHOUT_OPERANDS.exec(text)
  return shown && continuesGdb(shown[2], next.trim()) ? ' ' : null
}

/**
 * Whether an instruction was wrapped at a space, which must then be put back. A mail program wraps at a space and drops
 * it, whereas a terminal wraps at any character.
 */
function endsAtSpace(statement: string, next: string): boolean {
  if (statement === '' || statement.endsWith(',') || GUARD_ALONE.test(statement) || /^[&?]/.test(next)) return true
  if (OPCODE_ALONE.test(statement)) return OPERAND_START.test(next)
  return / U?R\d+$/.test(statement) && /^(?:-?0x|`)/.test(next)
}

function continuesGdb(opcode: string | undefined, next: string): boolean {
  if (opcode === undefined) return /^(?:@\S+ )?[A-Z][A-Z\d_.]+(?: \S+)?$/.test(next)
  if (/^0x[\da-f]{9}/.test(next) && !/^(?:BRA|CALL)/.test(opcode)) return false
  return OPERAND_START.test(next) && !/[^,]\s/.test(next)
}
