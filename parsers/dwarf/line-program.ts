import type { Cursor } from '../bytes/cursor'
import type { LineHeader } from './line-header'
import type { Placer } from './placement'

export interface LineRow {
  /** The offset from the start of the code section that the sequence belongs to. */
  offset: number
  file: number
  line: number
  /** The 1-based number, in this sequence, of the row that this code was inlined at; 0 if it was not. */
  inlinedAt: number
  /** Where the inlined function's name is, counted from the header's `inlinedNamesBase`. */
  inlinedName: number
}

export interface LineSequence {
  section: number
  rows: LineRow[]
  end: number
}

const Standard = { extended: 0, copy: 1, advancePc: 2, advanceLine: 3, setFile: 4, constAddPc: 8, fixedAdvancePc: 9 }
/** The last two are NVIDIA's. */
const Extended = { endSequence: 1, setAddress: 2, inlinedCall: 0x90, setFunctionName: 0x91 }

/** Runs a line program from the cursor's position to the end of one sequence. */
export function runSequence(cursor: Cursor, header: LineHeader, place: Placer): LineSequence {
  const { opcodeBase, lineBase, lineRange, minimumInstructionLength } = header
  const state: LineRow = { offset: 0, file: 1, line: 1, inlinedAt: 0, inlinedName: 0 }
  const rows: LineRow[] = []
  let section = 0
  const specialAdvance = (opcode: number): number =>
    Math.floor((opcode - opcodeBase) / lineRange) * minimumInstructionLength

  // An inlined call refers to its call site by row number. ptxas sometimes emits the same row twice but numbers it only
  // once, so duplicates must be dropped to keep those numbers right.
  function addRow(): void {
    const last = rows.at(-1)
    const isRepeat =
      last?.offset === state.offset &&
      last.line === state.line &&
      last.file === state.file &&
      last.inlinedAt === state.inlinedAt
    if (!isRepeat) rows.push({ ...state })
  }

  while (cursor.position < header.end) {
    const opcode = cursor.u8()
    if (opcode >= opcodeBase) {
      state.offset += specialAdvance(opcode)
      state.line += lineBase + ((opcode - opcodeBase) % lineRange)
      addRow()
    } else if (opcode === Standard.extended) {
      const next = cursor.uleb() + cursor.position
      const extended = cursor.u8()
      if (extended === Extended.endSequence) break
      if (extended === Extended.setAddress) {
        const { position } = cursor
        const placed = place(next - position === 4 ? BigInt(cursor.u32()) : cursor.u64(), position)
        section = placed.section
        state.offset = placed.offset
      } else if (extended === Extended.inlinedCall) {
        state.inlinedAt = cursor.uleb()
        state.inlinedName = cursor.uleb()
      } else if (extended === Extended.setFunctionName) state.inlinedName = cursor.uleb()
      cursor.skip(next - cursor.position)
    } else if (opcode === Standard.copy) addRow()
    else if (opcode === Standard.advancePc) state.offset += cursor.uleb() * minimumInstructionLength
    else if (opcode === Standard.advanceLine) state.line += cursor.sleb()
    else if (opcode === Standard.setFile) state.file = cursor.uleb()
    else if (opcode === Standard.constAddPc) state.offset += specialAdvance(255)
    else if (opcode === Standard.fixedAdvancePc) state.offset += cursor.u16()
    else for (let left = header.operandCounts[opcode - 1]!; left > 0; left--) cursor.uleb()
  }
  return { section, rows, end: state.offset }
}
