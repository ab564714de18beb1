import { join } from 'node:path'
import { InputError } from '../../parsers/errors'
import { decodersIn } from '../engine/decoders'
import { type Instruction, plainInstruction } from './code'

/** This module is bundled into the library's entry, which the build puts beside the tables. */
export const TABLE_FOLDER = join(__dirname, 'tables')

const decoderFor = decodersIn(TABLE_FOLDER)

/** Decodes machine code that starts at offset 0; `arch` is 90 for sm_90. An unknown word has the opcode `???`. */
export function decode(arch: number, code: Uint8Array): Instruction[] {
  const decoder = decoderFor(arch)
  if (!decoder) throw new InputError('unsupported', `the built-in decoder has no table for sm_${arch}`)
  return decoder.decode(code).map(plainInstruction)
}
