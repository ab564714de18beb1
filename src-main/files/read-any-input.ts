import type { Input } from '../../analysis/workspace/inputs/input'
import { readInput } from '../../analysis/workspace/inputs/read-input'
import type { ByteSource } from '../../parsers/bytes/byte-source'
import { isCase } from '../../reports/case/recognise'
import { sha256 } from '../cases/machine'

/** `readInput`, and cases too. Their reader brings a zip library and the schemas, so it is loaded only for one. */
export async function readAnyInput(
  name: string,
  source: ByteSource,
  onProgress?: (bytesRead: number) => void,
): Promise<Input> {
  if (!isCase(source)) return readInput(name, source, onProgress)
  const { readCase } = await import('../../reports/case/read-case')
  return readCase(name, source, sha256)
}
