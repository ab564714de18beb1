import { type RegisterFile, registerName } from '../../parsers/sass/model'

/** A register of R, UR, P or UP as one small integer. Ids ascend by file, then by index. */
export type RegisterId = number

/** The files that hold values. Convergence barriers and scoreboards are not tracked. */
export type ValueFile = Exclude<RegisterFile, 'B' | 'SB'>

const FILES: Record<ValueFile, { first: RegisterId; size: number }> = {
  R: { first: 0, size: 255 },
  UR: { first: 256, size: 255 },
  P: { first: 512, size: 7 },
  UP: { first: 519, size: 7 },
}

/** Every id is below this. */
export const REGISTER_COUNT = FILES.UP.first + FILES.UP.size

export function isValueFile(file: RegisterFile): file is ValueFile {
  return file !== 'B' && file !== 'SB'
}

export function registerId(file: ValueFile, index: number): RegisterId {
  return FILES[file].first + index
}

export function fileOf(id: RegisterId): ValueFile {
  if (id < FILES.P.first) return id < FILES.UR.first ? 'R' : 'UR'
  return id < FILES.UP.first ? 'P' : 'UP'
}

export function indexInFile(id: RegisterId): number {
  return id - FILES[fileOf(id)].first
}

export function isPredicate(id: RegisterId): boolean {
  return id >= FILES.P.first
}

/** Such as `UR4`. */
export function registerLabel(id: RegisterId): string {
  return registerName({ file: fileOf(id), index: indexInFile(id) })
}

/** `count` registers from this one up. None for a constant such as RZ, and none past the end of the file. */
export function registerRun({ file, index }: { file: RegisterFile; index: number }, count: number): RegisterId[] {
  const run: RegisterId[] = []
  if (index < 0 || !isValueFile(file)) return run
  const end = Math.min(index + count, FILES[file].size)
  for (let at = index; at < end; at++) run.push(registerId(file, at))
  return run
}

export function registersOfFile(file: ValueFile): RegisterId[] {
  return registerRun({ file, index: 0 }, FILES[file].size)
}

export const ALL_REGISTERS: readonly RegisterId[] = (['R', 'UR', 'P', 'UP'] as const).flatMap(registersOfFile)
