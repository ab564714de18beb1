import type { ByteSource } from '../../parsers/bytes/byte-source'
import { Cubin, isCubin } from '../../parsers/cubin/cubin'
import { InputError } from '../../parsers/errors'
import { type FatbinEntry, findFatbins, isFatbin } from '../../parsers/fatbin/fatbin'
import { isHostBinary, readHostBinary } from '../../parsers/fatbin/host-binary'
import { NvidiaListingReader } from '../../parsers/listing/nvidia-listing'
import type { Log } from '../../parsers/logs/log'
import { LogReader } from '../../parsers/logs/log-reader'
import { type DumpRecord, MudmpReader } from '../../parsers/mudmp/mudmp'
import type { SourceFrame } from '../../parsers/sass/model'
import { cleanLines, type TextLine } from '../../parsers/text/clean'
import { readLines } from '../../parsers/text/lines'
import { plainFunction, type SassFunction } from './code'

export type { FatbinEntry, Log }

export interface CubinContents {
  /** 90 for sm_90 and sm_90a. */
  arch: number
  ptxas: string | null
  functions: {
    /** Mangled. */
    name: string
    kind: 'kernel' | 'function'
    /** Where the driver loaded it, in a cubin from a dump. */
    address: bigint | null
    code(): Uint8Array
    /** The source location of an instruction, then of each call that it was inlined at. */
    frames(offset: number): SourceFrame[]
  }[]
}

export type MudmpEntry = Pick<DumpRecord, 'line' | 'time' | 'header' | 'exceptionType' | 'gpu' | 'mmuFaults' | 'groups'>

function refuse(format: string): never {
  throw new InputError('unrecognised', `it is not ${format}`)
}

export function readCubin(source: ByteSource): CubinContents {
  const cubin = isCubin(source) ? new Cubin(source) : refuse('a cubin')
  return {
    arch: cubin.arch,
    ptxas: cubin.ptxas(),
    functions: cubin.functions().map((fn) => ({
      name: fn.name,
      kind: fn.kind,
      address: fn.address,
      code: () => cubin.code(fn),
      frames: (offset) => cubin.frames(fn, offset),
    })),
  }
}

/** The entries of a fatbin, or of all those in a program or a shared library. `damage` says why others are missing. */
export function readFatbins(source: ByteSource): { entries: FatbinEntry[]; damage: string[] } {
  if (!isFatbin(source) && !isHostBinary(source)) refuse('a fatbin, a program or a shared library')
  const { fatbins, damage } = isFatbin(source) ? findFatbins(source) : readHostBinary(source)
  return { entries: fatbins.flat(), damage: damage.map(({ message }) => message) }
}

function linesOf(text: ByteSource): Iterable<TextLine> {
  return cleanLines(readLines(text))
}

export function readListing(text: ByteSource): SassFunction[] {
  const reader = new NvidiaListingReader()
  for (const line of linesOf(text)) reader.addLine(line.text)
  const functions = reader.finish()
  return functions.length > 0 ? functions.map(plainFunction) : refuse('a SASS listing')
}

export function readLog(text: ByteSource): Log {
  const reader = new LogReader()
  for (const line of linesOf(text)) reader.addLine(line)
  return reader.finish() ?? refuse('a GPU error log')
}

export function readMudmp(text: ByteSource): { records: MudmpEntry[]; omittedRecords: number } {
  const reader = new MudmpReader()
  for (const line of linesOf(text)) reader.addLine(line)
  return reader.finish() ?? refuse('a Moore Threads dump')
}
