import type { HostCrash } from '../../analysis/model/host'
import { alignColumns, type Paragraph } from './layout'
import type { Palette } from './palette'

const REGISTERS_PER_ROW = 4

export function hostCodeLines({ instructions, pc }: HostCrash, palette: Palette): Paragraph {
  const rows = instructions.map(({ address, text }) => [`  ${address === pc ? '▶' : ' '} ${address}`, text])
  return alignColumns(rows).map((line, index) =>
    (instructions[index]!.address === pc ? palette.error : palette.plain)(line),
  )
}

export function hostRegisterLines({ registers, threadId, architecture }: HostCrash, palette: Palette): Paragraph {
  const rows: string[][] = []
  for (let at = 0; at < registers.length; at += REGISTERS_PER_ROW)
    rows.push(registers.slice(at, at + REGISTERS_PER_ROW).flatMap(({ name, value }) => [`  ${name}`, value]))
  return [palette.strong(`Registers of thread ${threadId} (${architecture})`), ...alignColumns(rows).map(palette.plain)]
}
