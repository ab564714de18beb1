import { viewOf } from '../../parsers/bytes/cursor'
import { counted, listed } from '../model/format'

const SCOREBOARDS = [0, 1, 2, 3, 4, 5]
const NO_SCOREBOARD = 7

interface ControlBits {
  stall: number
  /** Bit 109. Tools disagree on which of its values means "yield", so it is shown as it is. */
  yieldBit: number
  writeScoreboard: number
  readScoreboard: number
  waitsFor: number[]
}

export function controlBits(word: Uint8Array): ControlBits {
  // The control bits start at bit 105.
  const bits = viewOf(word).getUint32(12, true) >>> 9
  return {
    stall: bits & 15,
    yieldBit: (bits >> 4) & 1,
    writeScoreboard: (bits >> 5) & 7,
    readScoreboard: (bits >> 8) & 7,
    waitsFor: SCOREBOARDS.filter((index) => (bits >> (11 + index)) & 1),
  }
}

/** Formats an instruction's scheduling control bits, as in `B0-2---:R-:W3:Y1:S04`. */
export function controlText(word: Uint8Array): string {
  const { stall, yieldBit, writeScoreboard, readScoreboard, waitsFor } = controlBits(word)
  const board = (index: number): string => (index === NO_SCOREBOARD ? '-' : String(index))
  const waits = SCOREBOARDS.map((index) => (waitsFor.includes(index) ? index : '-')).join('')
  return `B${waits}:R${board(readScoreboard)}:W${board(writeScoreboard)}:Y${yieldBit}:S${String(stall).padStart(2, '0')}`
}

export function controlSentence(word: Uint8Array): string {
  const { stall, writeScoreboard, readScoreboard, waitsFor } = controlBits(word)
  const parts = [
    waitsFor.length > 0 && `waits for ${listed(waitsFor.map((index) => `SB${index}`))}`,
    readScoreboard !== NO_SCOREBOARD && `holds SB${readScoreboard} until its operands are read`,
    writeScoreboard !== NO_SCOREBOARD && `holds SB${writeScoreboard} until its result is written`,
    `stalls for ${counted(stall, 'cycle')}`,
  ]
  return `It ${listed(parts.filter((part) => part !== false))}.`
}

/** The mask of the opcode field within an instruction's first two bytes. */
export const OPCODE_BITS = 0x1ff
export const NOP_OPCODE = 0x118
