import { Cubin, isCubin } from '../../parsers/cubin/cubin'
import { CudaDump, isCudaDump } from '../../parsers/cuda-core/dump'
import { HostCore, isHostCore } from '../../parsers/host-core/host-core'
import { NvidiaListingReader } from '../../parsers/listing/nvidia-listing'
import { LogReader } from '../../parsers/logs/log-reader'
import { MudmpReader } from '../../parsers/mudmp/mudmp'
import { CONTAINER_FORMATS } from './binaries'
import type { BinaryFormat, EmbeddedCubin, TextFormat } from './input'
import { PTX_FORMAT } from './ptx-text'

function cubinsOf(dump: CudaDump): EmbeddedCubin[] {
  return dump.devices
    .flatMap((device) => device.contexts().flatMap(({ modules }) => modules.map((module) => ({ module, device }))))
    .flatMap(({ module, device }, index) => {
      const image = module.relocatedImage ?? module.image
      return image ? [{ label: `module ${index}`, arch: device.arch, handle: module.handle, open: () => image }] : []
    })
}

export const BINARY_FORMATS: BinaryFormat[] = [
  {
    name: 'CUDA core dump',
    recognises: isCudaDump,
    read(source) {
      const dump = new CudaDump(source)
      return { dump, cubins: cubinsOf(dump) }
    },
  },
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
