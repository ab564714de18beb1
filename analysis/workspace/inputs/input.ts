import type { ByteSource } from '../../../parsers/bytes/byte-source'
import type { CudaDump } from '../../../parsers/cuda-core/dump'
import type { SalvagedException } from '../../../parsers/cuda-core/salvage'
import type { HostCore } from '../../../parsers/host-core/host-core'
import type { ListedFunction } from '../../../parsers/listing/listing'
import type { Log } from '../../../parsers/logs/log'
import type { Mudmp } from '../../../parsers/mudmp/mudmp'
import type { ProcessRecord } from '../../../parsers/record/record'
import type { Instruction } from '../../../parsers/sass/model'
import type { TextLine } from '../../../parsers/text/clean'
import type { Note } from '../../model/notes'
import type { InputSummary, Report } from '../../model/report'

/** A cubin inside an input. It is opened, and unpacked if need be, only when something in it is needed. */
export interface EmbeddedCubin {
  /** Distinguishes the cubin from the others in its input. Null if the input is the cubin itself. */
  label: string | null
  arch: number | null
  /** In a dump, the driver's handle for the module. */
  handle?: bigint
  /** The PTX in the same fatbin. */
  ptx?: EmbeddedPtx[]
  open(): ByteSource
  /** For a cubin in a saved case, gives the instructions that were saved for the function at this index. */
  savedInstructions?(index: number): Instruction[] | null
}

/** What was redacted from a case. The hidden words themselves stay on the machine that saved it, under `id`. */
export interface Hiding {
  id: string
  kernels: boolean
  words: number
}

/** What a case holds besides code and part of a dump. Its ids are numbered as if the case were the only input. */
export interface SavedCase {
  /** Identifies the input that it was made from. */
  subject: string
  includes: { names: boolean; memory: boolean; source: boolean }
  hiding?: Hiding
  report: Report
  notes: Note[]
  /** The logs that it was made from, as far as it keeps them. */
  logs: Input[]
}

export interface EmbeddedPtx {
  label: string | null
  arch: number | null
  text(): string
}

/** What an input holds. One input can hold several kinds: a dump holds cubins too. */
export interface InputContents {
  dump?: CudaDump
  /** Set in place of `dump`, for a dump whose section table is lost. */
  salvagedExceptions?: SalvagedException[]
  cubins?: EmbeddedCubin[]
  listing?: ListedFunction[]
  log?: Log
  /** What `log` was read from. */
  logText?: ByteSource
  mudmp?: Mudmp
  hostCore?: HostCore
  record?: ProcessRecord
  /** A program or library, whose CPU code and symbols can help to explain a host core. */
  hostBinary?: ByteSource
  savedCase?: SavedCase
  ptx?: EmbeddedPtx[]
  /** Entries of fatbins that are neither cubins nor PTX, such as LTO IR. */
  otherEntries?: number
  /** Why parts of the input could not be read. */
  damage?: string[]
  /** For a dump that lacks some or all of its section table: what happened, and what to do. */
  incomplete?: string
}

export interface Input extends InputContents {
  /** The input's name, as the user gave it. */
  name: string
  /** The names of the formats found in it. */
  formats: string[]
  size: number
  /** The name of the archive that the input came out of. The input's own name starts with it. */
  archive?: string
  /**
   * Set only on the first input from an archive. Lists the archive's unreadable files, each with its name and the
   * reason.
   */
  unread?: string[]
}

export function isDump({ dump, salvagedExceptions }: Input): boolean {
  return Boolean(dump ?? salvagedExceptions)
}

/**
 * Lists all known damage to an input, each prefixed with the input's name. A dump's damage is found only as its parts
 * are read.
 */
export function damageIn({ name, incomplete, damage = [], dump, unread = [] }: Input): string[] {
  const own = [...(incomplete ? [incomplete] : []), ...damage, ...(dump?.tree.losses.list() ?? [])]
  return [...own.map((why) => `${name}: ${why}`), ...unread]
}

export interface BinaryFormat {
  name: string
  /** Recognises the format by the file's content, never by its name. */
  recognises(source: ByteSource): boolean
  read(source: ByteSource): InputContents
}

/** A text can mix formats, so every text format sees every line. */
export interface TextFormat {
  name: string
  /** True if the reader wants the lines as the file has them, not cleaned. */
  verbatim?: boolean
  createReader(): TextReader
}

export interface TextReader {
  addLine(line: TextLine): void
  /** Null if the text held nothing of this format. */
  finish(): InputContents | null
}

/** The open logs, and those that open cases keep. */
export const logsOf = ({ inputs }: { inputs: readonly Input[] }): Input[] =>
  inputs.flatMap((input) => input.savedCase?.logs ?? input).filter(({ log }) => log)

export function summariseInput({ name, formats, size, incomplete, unread }: Input): InputSummary {
  return { name, formats, size, ...(incomplete && { incomplete }), ...(unread && { unread }) }
}
