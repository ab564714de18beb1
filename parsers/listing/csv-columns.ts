/** Where the header of a Nsight Compute CSV puts the two columns that make a listing. */
export interface CsvColumns {
  separator: string
  count: number
  source: number
  address: number
}

export function readCsvHeader(line: string): CsvColumns | null {
  if (!line.includes('Source') || !line.includes('Address')) return null
  const separator = line.includes(';') ? ';' : ','
  const names = splitCells(line, separator).map((name) => name.trim())
  const [source, address] = [names.indexOf('Source'), names.indexOf('Address')]
  return source < 0 || address < 0 ? null : { separator, count: names.length, source, address }
}

/**
 * If a row has more cells than the header, the extra ones are operands whose commas were left unquoted, so they are
 * rejoined.
 */
export function readCsvRow(line: string, columns: CsvColumns): { source: string; address: string } | null {
  const cells = splitCells(line, columns.separator)
  if (cells.length < columns.count) return null
  const parts = cells.splice(columns.source, cells.length - columns.count + 1, '')
  return { source: parts.join(columns.separator).trim(), address: cells[columns.address]!.trim() }
}

function splitCells(line: string, separator: string): string[] {
  const cells = ['']
  line.split('"').forEach((part, index) => {
    const [first, ...others] = index % 2 === 1 ? [part] : part.split(separator)
    cells[cells.length - 1] += first!
    for (const cell of others) cells.push(cell)
  })
  return cells
}
