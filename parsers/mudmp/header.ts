import type { Dim3 } from '../cuda-core/row'
import { DIM3, dim3 } from '../logs/fields'
import { OMITTED, splitList } from '../text/lists'

export interface DumpedArgument {
  type: string
  /** Null for a struct, and for a value that is not in hexadecimal. */
  value: bigint | null
  /** A struct's 32-bit words, low first. */
  words: number[] | null
  /** The value as the dump spells it. */
  text: string
}

export interface RecordHeader {
  pid: number
  application: string
  error: string
  stream: number | null
  context: number | null
  device: number | null
  command: string | null
  kernel: string | null
  launch: { grid: Dim3; block: Dim3 } | null
  arguments: DumpedArgument[]
}

const HEADER = /^pid:(\d+), Application: (.{0,1024}?) encountered (\w+)/
const LAUNCH = new RegExp(String.raw`<<<(${DIM3}), ?(${DIM3})[^<>]{0,40}>>>`)

/** The line that starts a record, without its time. */
export function readHeader(text: string): RecordHeader | null {
  const found = HEADER.exec(text)
  if (!found) return null
  const rest = text.slice(found[0].length)
  const command = / of type (?:Command )?(\w+)( at )?/.exec(rest)
  const numberOf = (word: string): number | null => {
    const digits = new RegExp(` ${word} (\\d+)`).exec(rest.slice(0, command?.index))?.[1]
    return digits === undefined ? null : Number(digits)
  }
  const call = command?.[2] ? rest.slice(command.index + command[0].length) : ''
  const launch = LAUNCH.exec(call)
  const list = launch ? call.slice(launch.index + launch[0].length).trim() : ''
  return {
    pid: Number(found[1]),
    application: found[2]!,
    error: found[3]!,
    stream: numberOf('stream'),
    context: numberOf('context'),
    device: numberOf('device'),
    command: command?.[1] ?? null,
    kernel:
      call
        .slice(0, launch?.index)
        .replace(/^void /, '')
        .trim() || null,
    launch: launch && { grid: dim3(launch[1])!, block: dim3(launch[2])! },
    arguments: list.startsWith('(') ? splitList(list, 0).items.flatMap(readArgument) : [],
  }
}

function readArgument(item: string): DumpedArgument[] {
  if (item === OMITTED) return []
  const isStruct = item.endsWith('}') && item.includes('{0x')
  const start = isStruct ? item.lastIndexOf('{0x') : item.lastIndexOf(' ') + 1
  const [type, text] = [item.slice(0, start).trim(), item.slice(start)]
  if (!isStruct && !/^-?\d/.test(text)) return [{ type: item, value: null, words: null, text: '' }]
  const words = isStruct ? (text.match(/0x[\da-f]{1,8}\b/gi) ?? []).map(Number) : null
  return [{ type, value: /^0x[\da-f]{1,32}$/i.test(text) ? BigInt(text) : null, words, text }]
}
