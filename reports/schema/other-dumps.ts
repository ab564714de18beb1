import { z } from 'zod'
import type { HostCrash, HostInstruction, HostMapping } from '../../analysis/model/host'
import type * as Mudmp from '../../analysis/model/mudmp'
import { argument, kernel, launch } from './faults'
import { fields, flag, hex, maybeHex, maybeNumber, maybeText, number, text } from './typed'

const mmuFault = fields<Mudmp.MmuFault>()({
  line: number,
  core: number,
  address: hex,
  direction: z.enum(['read', 'write']),
  level: maybeText,
  matches: z.array(
    fields<Mudmp.PointerMatch>()({ argument: number, fieldOffset: maybeNumber, pointer: hex, distance: number }),
  ),
})

const waveGroup = fields<Mudmp.WaveGroup>()({
  line: number,
  kernel: kernel.nullable(),
  offset: maybeHex,
  pc: maybeHex,
  status: maybeText,
  waves: number,
  otherLines: z.array(text),
})

const streamWait = fields<Mudmp.StreamWait>()({
  on: text,
  wanted: number,
  current: number,
  isMet: flag,
  signalledBy: maybeNumber,
})

const stream = fields<Mudmp.Stream>()({
  device: maybeNumber,
  context: maybeNumber,
  id: maybeNumber,
  isDefault: flag,
  commands: z.array(
    fields<Mudmp.StreamCommand>()({
      line: number,
      type: text,
      status: text,
      kernel: maybeText,
      waits: z.array(streamWait),
    }),
  ),
})

export const mudmpRecord = fields<Mudmp.MudmpRecord>()({
  input: text,
  line: number,
  time: maybeText,
  pid: maybeNumber,
  application: maybeText,
  error: maybeText,
  exceptionType: maybeText,
  device: maybeNumber,
  context: maybeNumber,
  stream: maybeNumber,
  command: maybeText,
  gpu: maybeText,
  kernel: kernel.nullable(),
  launch: launch.nullable(),
  arguments: z.array(argument),
  mmuFaults: z.array(mmuFault),
  waveGroups: z.array(waveGroup),
  streams: z.array(stream),
  otherLines: z.array(z.looseObject({ line: number, text })),
  omittedLines: number,
}).meta({ id: 'MudmpRecord' })

export const hostCrash = fields<HostCrash>()({
  input: text,
  architecture: z.enum(['x86-64', 'aarch64']),
  program: maybeText,
  pid: maybeNumber,
  threadId: number,
  threads: number,
  signal: fields<HostCrash['signal']>()({ number, name: text, code: maybeText, address: maybeHex }),
  pc: hex,
  mapping: fields<HostMapping>()({
    start: hex,
    end: hex,
    permissions: maybeText,
    file: maybeText,
    fileOffset: maybeHex,
  }).nullable(),
  binary: maybeText,
  symbol: z.looseObject({ name: text, offset: hex }).nullable(),
  registers: z.array(z.looseObject({ name: text, value: hex })),
  instructions: z.array(fields<HostInstruction>()({ address: hex, bytes: text, text })),
}).meta({ id: 'HostCrash' })
