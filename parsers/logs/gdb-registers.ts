import type { LogRegisters } from './log'

const NAME = String.raw`U?[RP]\d{1,3}`
/** Matches a row of `info registers`, or several rows that someone has set side by side. */
const ROW = new RegExp(String.raw`^(?:\$?${NAME}\s+0x[\da-f]{1,8}(?:\s+-?\d{1,10})?(?:,?\s+|$))+$`)
const IN_ROW = new RegExp(String.raw`(${NAME})\s+(0x[\da-f]+)`, 'g')
const PRINT = new RegExp(String.raw`\) ?p(?:rint)? ?(?:\/[xdu])? +\$(${NAME})$`)
const ANSWER = /^\$\d+ = (0x[\da-f]{1,8}|-?\d{1,10})$/

/**
 * Reads the register values on a line. `command` is the latest gdb command, which names the register if the line is the
 * result of `print`.
 */
export function readRegisters(text: string, command: string): LogRegisters | null {
  if (text.length > 400 || !/^[$URP]/.test(text)) return null
  if (ROW.test(text))
    return Object.fromEntries([...text.matchAll(IN_ROW)].map(([, name, value]) => [name!, Number(value)]))
  const [name, value] = [PRINT.exec(command)?.[1], ANSWER.exec(text)?.[1]]
  return name && value ? { [name]: Number(value) >>> 0 } : null
}
