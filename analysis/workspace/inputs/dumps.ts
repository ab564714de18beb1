import type { ByteSource } from '../../../parsers/bytes/byte-source'
import { Cubin } from '../../../parsers/cubin/cubin'
import { CudaDump, isCudaDump, isCutOff } from '../../../parsers/cuda-core/dump'
import { salvageDump } from '../../../parsers/cuda-core/salvage'
import { InputError, unlessDamaged } from '../../../parsers/errors'
import { lazy } from '../../../parsers/lazy'
import { counted } from '../../model/format'
import type { BinaryFormat, EmbeddedCubin, InputContents } from './input'

const WHY_CUT_OFF = 'A full disk, a killed job or an unfinished copy does that; copy it again, or capture a light dump'
const WHY_ZEROED = 'An unfinished copy, or a machine that went down, does that; copy or capture it again'
/** With `skip_global_memory` alone, driver 580 has been seen to stop writing the dump before the first module. */
const WHY_NO_CODE = 'If you set skip_global_memory, set skip_constbank_memory too'

export const DUMP_FORMAT: BinaryFormat = {
  name: 'CUDA core dump',
  recognises: isCudaDump,
  read(source) {
    const dump = unlessDamaged(
      () => new CudaDump(source),
      (error) => {
        if (error.code === 'too-large') throw error
        return null
      },
    )
    const hasThreads = (): boolean => Boolean(dump?.devices.some((device) => device.sms().length > 0))
    if (!isCutOff(source)) {
      const zeroed = dump?.tree.zeroedHeaders
      if (dump && !zeroed) return { dump, cubins: cubinsOf(dump) }
      if (!dump || !hasThreads())
        return salvaged(source, 'a CUDA core dump whose table of sections or devices is damaged', WHY_ZEROED)
      const incomplete = `a damaged CUDA core dump, with zeros in place of ${counted(zeroed!, 'entry', 'entries')} of its section table, so some threads may be lost. ${WHY_ZEROED}`
      return { dump, cubins: cubinsOf(dump), incomplete }
    }

    const cut = `a CUDA core dump that is cut off after ${counted(source.size, 'byte')}`
    if (!dump || !hasThreads())
      return salvaged(source, `${cut}, so its section table, which comes last, is missing`, WHY_CUT_OFF)
    const incomplete = `${cut}, inside its section table, so some threads may be lost. ${WHY_CUT_OFF}`
    return { dump, cubins: cubinsOf(dump), incomplete }
  },
}

function cubinsOf(dump: CudaDump): EmbeddedCubin[] {
  return dump.devices
    .flatMap((device) => device.contexts().flatMap(({ modules }) => modules.map((module) => ({ module, device }))))
    .flatMap(({ module, device }, index) => {
      const image = module.relocatedImage ?? module.image
      const label = `module ${index}`
      const open = image && lazy(() => dump.tree.checkModule(label, image))
      return open ? [{ label, arch: device.arch, handle: module.handle, open }] : []
    })
}

function salvaged(source: ByteSource, trouble: string, wayOut: string): InputContents {
  const { cubins, exceptions } = salvageDump(source)
  if (cubins.length === 0)
    throw new InputError('cut-off', `${trouble}. No code was found in it. ${wayOut}. ${WHY_NO_CODE}`)
  return {
    salvagedExceptions: exceptions,
    cubins: cubins.map((cubin, index) => ({
      label: `module ${index}`,
      arch: new Cubin(cubin).arch,
      open: () => cubin,
    })),
    incomplete: `${trouble}. Its threads are lost, and ${counted(cubins.length, 'cubin')} could be salvaged. ${wayOut}`,
  }
}
