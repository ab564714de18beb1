import { type ByteSource, readAll, readHead, sliceSource } from '../bytes/byte-source'
import { stringAt } from '../bytes/cursor'
import { InputError } from '../errors'

const MAGIC = '!<arch>\n'
const THIN_MAGIC = '!<thin>\n'
const HEADER_SIZE = 60
const LONGEST_NAME = 4096
const SYMBOL_INDEX = /^(?:\/|\/SYM64\/|__\.SYMDEF.*)$/

const utf8 = new TextDecoder()

export interface ArchiveMember {
  /** Several members can have one name, and a name is not safe to use as a path. */
  name: string
  contents: ByteSource
}

function magicOf(source: ByteSource): string {
  return utf8.decode(readHead(source, MAGIC.length))
}

export function isArchive(source: ByteSource): boolean {
  return [MAGIC, THIN_MAGIC].includes(magicOf(source))
}

/** The members of a static library, with GNU or BSD names. */
export function readArchive(source: ByteSource): ArchiveMember[] {
  if (magicOf(source) === THIN_MAGIC)
    throw new InputError('unsupported', 'a thin archive, which only names its objects; give those instead')
  const members: ArchiveMember[] = []
  let longNames: ByteSource | null = null
  for (let at = MAGIC.length; at < source.size;) {
    const { name, contents } = readMember(source, at)
    at += HEADER_SIZE + contents.size + (contents.size % 2)
    if (name === '//') longNames = contents
    else members.push(withFullName(name, contents, longNames))
  }
  return members.filter(({ name }) => !SYMBOL_INDEX.test(name))
}

function readMember(source: ByteSource, at: number): ArchiveMember {
  const cutOff = (): InputError => new InputError('cut-off', `cut off inside the member at byte ${at}; copy it again`)
  if (at + HEADER_SIZE > source.size) throw cutOff()
  const header = source.read(at, HEADER_SIZE)
  const size = /^(\d+) *`\n$/.exec(utf8.decode(header.subarray(48)))?.[1]
  if (size === undefined) throw new InputError('damaged', `damaged: no member starts at byte ${at}; build it again`)
  if (at + HEADER_SIZE + Number(size) > source.size) throw cutOff()
  return {
    name: utf8.decode(header.subarray(0, 16)).trimEnd(),
    contents: sliceSource(source, at + HEADER_SIZE, Number(size)),
  }
}

/** BSD puts a long name before the contents; GNU puts it in a table, and ends every name with a slash. */
function withFullName(name: string, contents: ByteSource, longNames: ByteSource | null): ArchiveMember {
  if (/^#1\/\d+$/.test(name)) {
    const stored = sliceSource(contents, 0, Number(name.slice(3)))
    return {
      name: stringAt(readHead(stored, LONGEST_NAME), 0),
      contents: sliceSource(contents, stored.size, contents.size - stored.size),
    }
  }
  if (longNames && /^\/\d+$/.test(name)) {
    const start = Number(name.slice(1))
    const rest = sliceSource(longNames, start, Math.min(LONGEST_NAME, longNames.size - start))
    return { name: stringAt(readAll(rest), 0).split(/\/?\n/, 1)[0]!, contents }
  }
  return { name: name.startsWith('/') ? name : name.replace(/\/$/, ''), contents }
}
