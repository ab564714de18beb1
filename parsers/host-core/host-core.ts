import type { ByteSource } from '../bytes/byte-source'
import { Cursor, stringAt, viewOf } from '../bytes/cursor'
import { EM_CUDA, ET_CORE, isElf, readElfHeader } from '../elf/header'
import { InputError } from '../errors'
import { PT_LOAD, PT_NOTE, readNotes, readSegments, type Segment } from './segments'

export type HostArchitecture = 'x86-64' | 'aarch64'

const ARCHITECTURES: Record<number, HostArchitecture> = { 62: 'x86-64', 183: 'aarch64' }
/** The registers are in the order of the kernel's `user_regs_struct`. */
const REGISTERS: Record<HostArchitecture, string[]> = {
  'x86-64':
    'r15 r14 r13 r12 rbp rbx r11 r10 r9 r8 rax rcx rdx rsi rdi orig_rax rip cs eflags rsp ss fs_base gs_base'.split(
      ' ',
    ),
  aarch64: [...Array.from({ length: 31 }, (_, index) => `x${index}`), 'sp', 'pc', 'pstate'],
}
const NT_PRSTATUS = 1
const NT_PRPSINFO = 3
const NT_AUXV = 6
const NT_SIGINFO = 0x53494749
const NT_FILE = 0x46494c45
const AT_ENTRY = 9n

export interface HostThread {
  id: number
  /** The signal that the thread took, or 0 if it took none. */
  signal: number
  registers: Map<string, bigint>
  pc: bigint
  /** `address` is the data address, or for some signals the PC. */
  signalInfo: { code: number; address: bigint } | null
}

export interface MappedFile {
  start: bigint
  end: bigint
  offset: bigint
  path: string
}

export function isHostCore(source: ByteSource): boolean {
  if (!isElf(source)) return false
  const { type, machine } = readElfHeader(source)
  return type === ET_CORE && machine !== EM_CUDA
}

/** The core of a Linux process, as the kernel, gdb or QEMU writes it. Only its notes are read at first. */
export class HostCore {
  readonly architecture: HostArchitecture
  readonly segments: Segment[]
  /** The thread that took the signal comes first. */
  readonly threads: HostThread[] = []
  readonly files: MappedFile[] = []
  readonly isCutOff: boolean
  program: string | null = null
  pid: number | null = null
  /** Where the program's first instruction was loaded. */
  entry: bigint | null = null

  constructor(private readonly source: ByteSource) {
    const header = readElfHeader(source)
    const architecture = ARCHITECTURES[header.machine]
    if (!architecture)
      throw new InputError('unsupported', `a core for ELF machine ${header.machine}, not x86-64 or AArch64; use gdb`)
    this.architecture = architecture
    const all = readSegments(source, header)
    this.segments = all.filter(({ type }) => type === PT_LOAD)
    this.isCutOff = all.some(({ offset, fileSize }) => fileSize > 0 && offset + fileSize > source.size)
    for (const { type, offset, fileSize } of all)
      if (type === PT_NOTE && offset < source.size)
        for (const note of readNotes(source.read(offset, Math.min(fileSize, source.size - offset))))
          if (note.isCore) this.addNote(note.type, note.data)
    if (this.threads.length === 0)
      throw this.isCutOff
        ? new InputError(
            'cut-off',
            "a core that is cut off before its threads' registers; raise ulimit -c, or free the disk",
          )
        : new InputError('damaged', 'a core with no threads in it; take it again')
  }

  segmentAt(address: bigint): Segment | undefined {
    return this.segments.find((segment) => address >= segment.address && address - segment.address < segment.memorySize)
  }

  fileAt(address: bigint): MappedFile | undefined {
    return this.files.find(({ start, end }) => address >= start && address < end)
  }

  /** Reads as many of the bytes as one segment holds. Cores usually leave out memory that is mapped from files. */
  read(address: bigint, length: number): Uint8Array {
    const segment = this.segmentAt(address)
    if (!segment) return new Uint8Array()
    const skipped = Number(address - segment.address)
    const held = Math.min(length, segment.fileSize - skipped, this.source.size - segment.offset - skipped)
    return held > 0 ? this.source.read(segment.offset + skipped, held) : new Uint8Array()
  }

  private addNote(type: number, data: Uint8Array): void {
    const at = (position: number): Cursor => new Cursor(data, 'a note of the core', position)
    const thread = this.threads.at(-1)
    if (type === NT_PRSTATUS) {
      const cursor = at(112)
      const registers = new Map(REGISTERS[this.architecture].map((name) => [name, cursor.u64()]))
      const pc = registers.get('rip') ?? registers.get('pc')!
      this.threads.push({ id: at(32).u32(), signal: at(12).u16(), registers, pc, signalInfo: null })
    } else if (type === NT_SIGINFO && thread && at(0).u32() === thread.signal)
      thread.signalInfo = { code: at(8).u32() | 0, address: at(16).u64() }
    else if (type === NT_PRPSINFO) {
      this.pid = at(24).u32()
      this.program = stringAt(at(40).bytes(16), 0) || null
    } else if (type === NT_FILE) this.addFiles(at(0))
    else if (type === NT_AUXV) {
      const view = viewOf(data)
      for (let pair = 0; pair + 16 <= data.length; pair += 16)
        if (view.getBigUint64(pair, true) === AT_ENTRY) this.entry = view.getBigUint64(pair + 8, true)
    }
  }

  private addFiles(cursor: Cursor): void {
    const [count, pageSize] = [cursor.size64(), cursor.u64()]
    const ranges = new Cursor(cursor.bytes(count * 24), 'the list of mapped files')
    for (let index = 0; index < count; index++) {
      const [start, end, page] = [ranges.u64(), ranges.u64(), ranges.u64()]
      this.files.push({ start, end, offset: page * pageSize, path: cursor.string().replace(/ \(deleted\)$/, '') })
    }
  }
}
