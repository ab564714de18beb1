import { parseInstruction } from '../sass/instruction'
import { type CsvColumns, readCsvRow } from './csv-columns'

/** One instruction of a listing, whichever tool printed it. */
export interface CodeLine {
  /** An offset or a load address. Null in the dialects that print none. */
  address: bigint | null
  /** cuda-gdb's `<name+16>`: the distance from the function's start, and its name if that is given. */
  symbol: { name: string | null; offset: number } | null
  /** The instruction, as nvdisasm would spell it. */
  statement: string
  /**
   * True if the line has no address or control codes, so that only the statement's own syntax suggests that it is SASS.
   */
  isBare: boolean
  /** True if a semicolon or a note follows the statement, so that it cannot have been cut short. */
  isTerminated: boolean
}

const STATEMENT = String.raw`((?:\{\s*)?[@A-Z].*)$`
const STATEMENT_END = /;|\(\*|\/[*/]|\s[&?][a-zA-Z]|\s[}#]|\s<-/
/**
 * Matches a line of cuobjdump, nvdisasm or CuAssembler, which print the address in a comment before the instruction.
 */
const COMMENTED_ADDRESS = new RegExp(String.raw`^\/\*([\da-f]{4,16})\*\/\s*${STATEMENT}`)
const CUDA_GDB = new RegExp(
  String.raw`^(?:\*?[*=]> *){0,2}(0x[\da-f]{6,16})(?: <(.*?)(?:\+(\d{1,9}))?>)?:\s(?:\s*(?:[\da-f]{2,16} )*[\da-f]{2,16}\t)?\s*${STATEMENT}`,
)
/** Nsight Compute's window shows an address in two halves. */
const TABLE_ADDRESS = String.raw`(0x[\da-f]{1,16}|[\da-f]{8} ?[\da-f]{8})`
const ADDRESS_CELL = new RegExp(`^${TABLE_ADDRESS}$`)
/** A row of Nsight Compute's table on a console, whose columns are separated only by spaces. */
const SPACED_ROW = new RegExp(String.raw`^(?:\d{1,7}\s+)?${TABLE_ADDRESS}\s+${STATEMENT}`)
/** The control codes of Triton, maxas and TuringAs, or of CuAssembler. */
const CONTROL_CODES = /^(?:[\da-f-]{1,2}:[\d-]:[\d-]:[Yy-]:[\da-f]{1,2}|\[[\w:-]{12,32}\])\s+(.*)$/i
const PLAIN_LABEL = /(?<= )(?:LBB|TARGET)\d+$/
const BARE = /^(?:"?\d{0,7}"?[,;]|\d{1,7} )?["\s{]*((?:@!?U?P[\dT]\s+)?[A-Z][A-Z\d_]{1,15}(?:[.\s;"].*)?)$/
/** The opcodes that can appear without a register operand, so that only their name identifies them as SASS. */
const NEEDS_NO_REGISTER =
  /^(?:NOP|EXIT|BRA|BRK|RET|CALL?|BAR|BPT|SSY|PBK|SYNC|YIELD|WARPSYNC|WARPGROUP|\w*(?:MEM|DEP|ERR|CGA)BAR\w*|FENCE|CCTL|NANOSLEEP|ENDCOLLECTIVE|ACQBULK|PREEXIT|UTMA\w+|USETMAXREG)$/

export function readCodeLine(line: string, columns: CsvColumns | null = null): CodeLine | null {
  const commented = COMMENTED_ADDRESS.exec(line)
  if (commented)
    return {
      ...codeLine(BigInt(`0x${commented[1]}`), statementOf(commented[2]!)),
      isTerminated: STATEMENT_END.test(commented[2]!),
    }

  const [, address, name, distance, rest] = CUDA_GDB.exec(line) ?? []
  if (address) {
    const symbol =
      name === undefined ? null : { name: /^[\w$]/.test(name) ? name : null, offset: Number(distance ?? 0) }
    const statement = respellCudaGdb(statementOf(rest!))
    return symbol || isSass(statement) ? { ...codeLine(BigInt(address), statement), symbol } : null
  }

  const controlled = CONTROL_CODES.exec(line)?.[1]
  if (controlled && /^[@A-Z{]/.test(controlled))
    return {
      ...codeLine(null, statementOf(controlled).replace(PLAIN_LABEL, '`($&)')),
      isTerminated: STATEMENT_END.test(controlled),
    }

  const row = (columns && readRowUnderHeader(line, columns)) ?? readTableRow(line)
  if (row) return row

  const bare = BARE.exec(line)?.[1]
  const statement = bare && respellCudaGdb(statementOf(firstCell(bare)))
  return statement && isSass(statement) ? { ...codeLine(null, statement), isBare: true } : null
}

function readRowUnderHeader(line: string, columns: CsvColumns): CodeLine | null {
  const cells = readCsvRow(line, columns)
  if (!cells || !ADDRESS_CELL.test(cells.address)) return null
  const statement = statementOf(cells.source)
  return isSass(statement) ? codeLine(tableAddress(cells.address), statement) : null
}

/** A row of Nsight Compute's source page, with its columns in any order: CSV, copied cells, or a console's table. */
function readTableRow(line: string): CodeLine | null {
  if (!/[\da-f]{8}|0x/.test(line)) return null
  const separated = line.includes('"') || !line.includes('\t') ? line.match(/"[^"]*"|[^,;\t"]+/g) : line.split('\t')
  const cells = (separated ?? []).map((cell) => cell.replaceAll('"', '').trim())
  const [, spacedAddress, spaced] = SPACED_ROW.exec(line) ?? []
  // Commas also separate an instruction's operands. In a line that starts with an instruction, an immediate could pass
  // for an address cell, so one is looked for only if quotes or tabs delimit the cells.
  const isInCells = /["\t]/.test(line) || !/^(?:@\S+ +)?[A-Z][\w.]* /.test(line)
  const address = spacedAddress ?? (isInCells ? cells.find((cell) => ADDRESS_CELL.test(cell)) : undefined)
  if (address === undefined) return null
  const statement = (spaced ? [firstCell(spaced), ...cells] : cells).map(statementOf).find(isSass)
  return statement ? codeLine(tableAddress(address), statement) : null
}

function tableAddress(cell: string): bigint {
  return BigInt(`0x${cell.replace(/^0x| /, '')}`)
}

function codeLine(address: bigint | null, statement: string): CodeLine {
  return { address, symbol: null, statement, isBare: false, isTerminated: false }
}

/** The instruction alone: no annotation, comment, scheduling note or dual-issue brace. */
export function statementOf(text: string): string {
  const end = text.search(STATEMENT_END)
  return (end < 0 ? text : text.slice(0, end)).replace(/^\{\s*/, '').trim()
}

/** Gives the instruction's own text, without the columns of metrics that follow it. */
function firstCell(text: string): string {
  const cell = text.replace(/^((?:@\S+\s+)?[A-Z][\w.]*)\t(?=[-!~|[A-Za-z]|0x)/, '$1 ')
  const end = cell.search(/"|\t|(?<=[^,\s]) {2,}(?=\d(?!x)|-(?: |$))|(?<=^[^ ,]{1,40}),/)
  return end < 0 ? cell : cell.slice(0, end)
}

/** Distinguishes an instruction from other text in capitals, such as `ERROR 42` or `GPU P100`. */
function isSass(statement: string): boolean {
  const instruction = parseInstruction(statement, 0)
  if (!instruction || /^U?[RP]\d+$/.test(instruction.opcode)) return false
  const { opcode, operands, guard } = instruction
  const words = operands.filter(({ kind }) => kind === 'word').length
  if (NEEDS_NO_REGISTER.test(opcode)) return words <= 1
  const hasRegister = operands.some((operand) => operand.kind === 'register' || 'registers' in operand)
  const isListed = statement.includes(',') || guard !== null || /^(?:BSYNC|BREAK|BRXU?|JMXU?|U?LEPC|B2R)\b/.test(opcode)
  return hasRegister && isListed && words * 2 < operands.length
}

/**
 * Restores nvdisasm's spelling. cuda-gdb drops the comma before a bracket, adds one to RET, and swaps LDGSTS's
 * addresses.
 */
function respellCudaGdb(statement: string): string {
  if (!/\S\[|^(?:@\S+ )?RET/.test(statement)) return statement
  return statement
    .replace(/(\bU?[RP](?:\d{1,3}|[ZT])(?:\.\w{1,8}){0,3})\[/g, '$1, [')
    .replace(/(?<!\b(?:c|cx|desc)\[[^[\]]{0,40})\](?=\[|[a-z]{1,5}\[)/g, '], ')
    .replace(/(\bLDGSTS\S* )((?:desc\[\w+\])?\[\w+\.64[^\]]{0,40}\]), ?(\[[^\]]{0,40}\])/, '$1$3, $2')
    .replace(/(\bRET\S* U?R\d+),\s*/, '$1 ')
}
