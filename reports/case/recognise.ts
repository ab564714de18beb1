import { type ByteSource, readHead, startsWith } from '../../parsers/bytes/byte-source'

export const CASE_FORMAT = 'Faultline case'
export const MANIFEST = 'faultline.json'

const ZIP_MAGIC = [0x50, 0x4b, 3, 4]
const FIRST_NAME_AT = 30

/**
 * Recognises a zip whose first entry is the manifest. This is kept apart from the reader, which is loaded only for a
 * case.
 */
export function isCase(source: ByteSource): boolean {
  if (!startsWith(source, ZIP_MAGIC)) return false
  const head = readHead(source, FIRST_NAME_AT + MANIFEST.length)
  return new TextDecoder().decode(head.subarray(FIRST_NAME_AT)) === MANIFEST
}
