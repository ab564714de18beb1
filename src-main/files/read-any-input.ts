import type { Input } from '../../analysis/workspace/inputs/input'
import { readInput } from '../../analysis/workspace/inputs/read-input'
import type { ByteSource } from '../../parsers/bytes/byte-source'
import { isCase } from '../../reports/case/recognise'
import { sha256 } from '../cases/machine'
import { isSanitizerXml, readSanitizerXml } from './sanitizer-xml'

/**
 * Reads what `readInput` reads, and also cases and the sanitizer's XML. Those readers need libraries, so each is loaded
 * only on use.
 */
export async function readAnyInput(
  name: string,
  source: ByteSource,
  onProgress?: (bytesRead: number) => void,
): Promise<Input> {
  if (isSanitizerXml(source)) return readSanitizerXml(name, source, onProgress)
  if (!isCase(source)) return readInput(name, source, onProgress)
  const { readCase } = await import('../../reports/case/read-case')
  return readCase(name, source, sha256)
}
