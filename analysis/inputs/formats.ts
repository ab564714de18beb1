import { Cubin, isCubin } from '../../parsers/cubin/cubin'
import { HostCore, isHostCore } from '../../parsers/host-core/host-core'
import { NvidiaListingReader } from '../../parsers/listing/nvidia-listing'
import { LogReader } from '../../parsers/logs/log-reader'
import { MudmpReader } from '../../parsers/mudmp/mudmp'
import { CONTAINER_FORMATS } from './binaries'
import { DUMP_FORMAT } from './dumps'
import type { BinaryFormat, TextFormat } from './input'
import { PTX_FORMAT } from './ptx-text'

export const BINARY_FORMATS: BinaryFormat[] = [
  DUMP_FORMAT,
  {
    name: 'cubin',
    recognises: isCubin,
    read: (source) => ({ cubins: [{ label: null, arch: new Cubin(source).arch, open: () => source }] }),
  },
  { name: 'Linux core', recognises: isHostCore, read: (source) => ({ hostCore: new HostCore(source) }) },
  ...CONTAINER_FORMATS,
]

export const TEXT_FORMATS: TextFormat[] = [
  {
    name: 'SASS listing',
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
