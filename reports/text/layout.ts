/** Lines that belong together. Paragraphs are set apart by an empty line. */
export type Paragraph = string[]

const LONGEST_NAME = 200

export function joinParagraphs(paragraphs: readonly Paragraph[]): string {
  const texts = paragraphs
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.map((line) => line.trimEnd()).join('\n'))
  return `${texts.join('\n\n')}\n`
}

/** Template names run to thousands of characters; JSON has them whole. */
export function shortened(name: string): string {
  return name.length <= LONGEST_NAME ? name : `${name.slice(0, LONGEST_NAME)}…`
}

/** Pads each column but the last to its widest cell. */
export function alignColumns(rows: readonly string[][]): string[] {
  const widths: number[] = []
  for (const row of rows) row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, cell.length)))
  return rows.map((row) =>
    row.map((cell, column) => (column < row.length - 1 ? cell.padEnd(widths[column]!) : cell)).join('  '),
  )
}

/** The first few lines, and how many more there are. */
export function firstFew(lines: readonly string[], most: number, noun: string): string[] {
  return lines.length <= most ? [...lines] : [...lines.slice(0, most), `  … and ${lines.length - most} more ${noun}`]
}
