import { bytesOfHex, hexBytes, hexOrNull } from '../../parsers/bytes/hex'
import { Encodings } from '../../parsers/listing/encodings'
import type { ListedFunction } from '../../parsers/listing/listing'
import { parseInstruction, undecodedInstruction } from '../../parsers/sass/instruction'
import type { Instruction } from '../../parsers/sass/model'
import type { StoredFunction, StoredInstruction } from './format'

export function storeInstructions(instructions: readonly Instruction[]): StoredInstruction[] {
  return instructions.map(({ offset, text, targets }) => ({ offset, text, ...(targets && { targets: [...targets] }) }))
}

export function restoreInstructions(
  stored: readonly { offset: number; text: string; targets?: Instruction['targets'] }[],
): Instruction[] {
  return stored.map(({ offset, text, targets = null }) =>
    (parseInstruction(text, offset) ?? undecodedInstruction(offset)).copy({ targets }),
  )
}

export function storeFunction(listed: ListedFunction): StoredFunction {
  const { name, arch, kind, complete, startIsKnown, ptxas } = listed
  return {
    name,
    arch,
    kind,
    complete,
    startIsKnown,
    ptxas,
    loadAddress: hexOrNull(listed.loadAddress),
    code: listed.code && hexBytes(listed.code),
    parameters: listed.parameters?.map(({ offset, size }) => ({ offset, size })) ?? null,
    localFunctions: listed.localFunctions.map((local) => ({ ...local })),
    instructions: storeInstructions(listed.instructions),
    relocations: [...listed.relocations],
    encodings: listed.encodings.entries().map(([offset, word]) => [offset, hexBytes(word)]),
    frames: [...listed.frames].map(([offset, frames]) => [offset, frames.map((frame) => ({ ...frame }))]),
  }
}

export function restoreFunction(stored: StoredFunction): ListedFunction {
  const encodings = new Encodings()
  for (const [offset, word] of stored.encodings) for (const byte of bytesOfHex(word)) encodings.append(offset, byte)
  return {
    ...stored,
    loadAddress: stored.loadAddress === null ? null : BigInt(stored.loadAddress.replace('-', '')),
    code: stored.code === null ? null : bytesOfHex(stored.code),
    instructions: restoreInstructions(stored.instructions),
    relocations: new Map(stored.relocations),
    encodings,
    frames: new Map(stored.frames),
  }
}
