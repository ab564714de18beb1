import { type RegisterId, registerId, type ValueFile } from '../../analysis/isa/registers'

/** The registers that `nvdisasm -plr` marks at one instruction. */
export interface Marks {
  reads: RegisterId[]
  writes: RegisterId[]
}

const FILE_BY_HEADING: Readonly<Record<string, ValueFile>> = { GPR: 'R', PRED: 'P', UGPR: 'UR', UPRED: 'UP' }

/** By function name, the marks at each offset. Functions that have no table are left out. */
export function readLifeRanges(listing: readonly string[]): Map<string, Map<number, Marks>> {
  const functions = new Map<string, Map<number, Marks>>()
  let name = ''
  let heading: string[] = []
  let columns: [position: number, register: RegisterId][] | null = null
  for (const line of listing) {
    const section = /^\s*\.section\s+\.text\.([^\s,]+)/.exec(line)
    if (section) [name, heading, columns] = [section[1]!, [], null]
    const start = line.lastIndexOf('// |')
    if (start < 0) continue
    const row = line.slice(start)
    const offset = /^\s*\/\*([\da-f]+)\*\//.exec(line)?.[1]
    if (!columns) {
      heading.push(row)
      if (!row.includes('#')) continue
      columns = readColumns(heading)
      functions.set(name, new Map())
    } else if (offset) {
      const marks: Marks = { reads: [], writes: [] }
      for (const [position, register] of columns) {
        const mark = row[position]
        if (mark === 'v' || mark === 'x') marks.reads.push(register)
        if (mark === '^' || mark === 'x') marks.writes.push(register)
      }
      functions.get(name)!.set(parseInt(offset, 16), marks)
    }
  }
  return functions
}

/** The first row names the register files, and the other rows spell each register's number downwards. */
function readColumns([titles = '', ...digits]: string[]): [number, RegisterId][] {
  return [...digits.at(-1)!.matchAll(/\d/g)].map(({ index: position }) => {
    const title = titles.slice(titles.lastIndexOf('|', position) + 1, titles.indexOf('|', position)).trim()
    const index = Number(digits.map((row) => row[position]).join(''))
    return [position, registerId(FILE_BY_HEADING[title]!, index)]
  })
}
