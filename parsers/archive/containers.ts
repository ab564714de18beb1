import { type ByteSource, readHead } from '../bytes/byte-source'
import { InputError } from '../errors'

/** This many bytes are enough to recognise any format in this file. */
export const HEAD_SIZE = 4096

const headText = (source: ByteSource): string => String.fromCharCode(...readHead(source, HEAD_SIZE))

/** Recognises a zip, even an empty one. A wheel is a zip too. */
export const isZip = (source: ByteSource): boolean =>
  ['PK\x03\x04', 'PK\x05\x06'].includes(headText(source).slice(0, 4))

export const isTar = (source: ByteSource): boolean => ['ustar\0', 'ustar '].includes(headText(source).slice(257, 263))

/** A Debian package has the layout of a static library, with tarballs as its members. */
export const isDebianPackage = (source: ByteSource): boolean => headText(source).startsWith('!<arch>\ndebian-binary')

const UNPACK_IT = 'unpack it, and give the result'

/* oxlint-disable no-control-regex */
/**
 * Faultline cannot read these formats. They may well hold a dump or GPU code, so they must not pass for unrelated
 * files.
 */
const UNREAD: [start: RegExp, what: string, wayOut: string][] = [
  [/^BZh[1-9]1AY&SY/, 'compressed with bzip2', UNPACK_IT],
  [/^(?:\x04\x22\x4d\x18|\x02\x21\x4c\x18)/, 'compressed with lz4', UNPACK_IT],
  [/^(?:LZIP\x01|\x5d\0\0[^]{2}\xff{8})/, 'compressed with lzma', UNPACK_IT],
  [/^7z\xbc\xaf\x27\x1c/, 'a 7z archive', UNPACK_IT],
  [/^Rar!\x1a\x07/, 'a RAR archive', UNPACK_IT],
  [/^PK\x07\x08/, 'one part of a split zip', UNPACK_IT],
  [/^\xed\xab\xee\xdb/, 'an RPM package', UNPACK_IT],
  [/^(?:07070[127][\dA-Fa-f]{64}|\xc7\x71)/, 'a cpio archive', UNPACK_IT],
  [/^(?:hsqs[^]{24}\x04\0|#![^\n]{0,40}\n?SIF_MAGIC)/, 'the image of a container', UNPACK_IT],
  [/^MZ[^]*\.nv_fatb/, 'a Windows binary with GPU code', 'take out its cubins with cuobjdump -xelf all'],
]

export function unreadContainer(source: ByteSource): InputError | null {
  const head = headText(source)
  const [, what, wayOut] = UNREAD.find(([start]) => start.test(head)) ?? []
  return what ? new InputError('unsupported', `it is ${what}, which is not read; ${wayOut}`) : null
}
