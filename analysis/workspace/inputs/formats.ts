import type { ByteSource } from '../../../parsers/bytes/byte-source'
import { Cubin, isCubin } from '../../../parsers/cubin/cubin'
import { HostCore, isHostCore } from '../../../parsers/host-core/host-core'
import { requireWithin } from '../../../parsers/limits'
import { NvidiaListingReader } from '../../../parsers/listing/nvidia-listing'
import { LogReader } from '../../../parsers/logs/log-reader'
import { MudmpReader } from '../../../parsers/mudmp/mudmp'
import { startsPtx } from '../../../parsers/ptx/ptx'
import { headText } from '../../../parsers/text/lines'
import { CONTAINER_FORMATS } from './binaries'
import { DUMP_FORMAT } from './dumps'
import { LISTING_FORMAT } from '../../model/report'
import type { BinaryFormat, TextFormat } from './input'
import { RECORD_FORMAT } from './records'

/** A PTX file, or each module in what `cuobjdump -ptx` prints. Lines keep the numbers that they have in the file. */
const PTX_FORMAT: TextFormat = {
  name: 'PTX',
  verbatim: true,
  createReader() {
    const modules: { firstLine: number; arch: number | null; lines: string[] }[] = []
    let current: (typeof modules)[number] | null = null
    let size = 0
    return {
      addLine({ text: line, number: lineNumber }) {
        if (startsPtx(line)) modules.push((current = { firstLine: lineNumber, arch: null, lines: [] }))
        else if (line.startsWith('Fatbin ')) current = null
        if (!current) return
        requireWithin('ptxBytes', (size += line.length + 1), 'give only the kernel in question')
        current.lines.push(line)
        current.arch ??= Number(/\.target\s+sm_(\d+)/.exec(line)?.[1]) || null
      },
      finish() {
        const ptx = modules.map(({ firstLine, arch, lines }, index) => ({
          label: modules.length > 1 ? `PTX ${index + 1}` : null,
          arch,
          text: () => '\n'.repeat(firstLine - 1) + lines.join('\n'),
        }))
        return ptx.length > 0 ? { ptx } : null
      },
    }
  },
}

export const BINARY_FORMATS: BinaryFormat[] = [
  DUMP_FORMAT,
  {
    name: 'cubin',
    recognises: isCubin,
    read: (source) => ({ cubins: [{ label: null, arch: new Cubin(source).arch, open: () => source }] }),
  },
  { name: 'Linux core', recognises: isHostCore, read: (source) => ({ hostCore: new HostCore(source) }) },
  RECORD_FORMAT,
  ...CONTAINER_FORMATS,
]

export const TEXT_FORMATS: TextFormat[] = [
  {
    name: LISTING_FORMAT,
    createReader() {
      const reader = new NvidiaListingReader()
      return {
        addLine: (line) => reader.addLine(line.text),
        finish() {
          const listing = reader.finish()
          return listing.length > 0 ? { listing } : null
        },
      }
    },
  },
  PTX_FORMAT,
  {
    name: 'Moore Threads dump',
    createReader() {
      const reader = new MudmpReader()
      return {
        addLine: (line) => reader.addLine(line),
        finish() {
          const mudmp = reader.finish()
          return mudmp && { mudmp }
        },
      }
    },
  },
  {
    name: 'GPU error log',
    createReader() {
      const reader = new LogReader()
      return {
        addLine: (line) => reader.addLine(line),
        finish() {
          const log = reader.finish()
          return log && { log }
        },
      }
    },
  },
]

/** Recognises what `inspect` or `triage` prints with `--format json`, even after a tool has sorted its keys. */
export function isSavedReport(source: ByteSource): boolean {
  return /^\s*\{\s*"(?:schemaVersion": ?\d+,\s*"(?:inputs|verdict)|checks|groups)"/.test(headText(source))
}
