import type { FunctionId } from '../../analysis/model/claims'
import type { Inclusions } from '../../reports/redaction'
import type { ReproducerApi } from '../engine/reproducer-api'
import { writeFolder } from './output/output-folder'

const MEMORY = ['memory.bin']

/**
 * Writes the reproducer of the open dump, or of a `witnessed` kernel that differs from its PTX. Returns the files'
 * paths, and what went into them.
 */
export function writeReproducer(
  engine: ReproducerApi,
  path: string,
  include: Inclusions,
  witnessed?: FunctionId,
): Promise<{ paths: string[]; contents: string[] }> {
  return writeFolder(path, async (folder) => {
    const { files, data, input, contents } = await (witnessed
      ? engine.witnessReproducer(witnessed, include)
      : engine.reproducer(include))
    async function* memory(): AsyncGenerator<Uint8Array> {
      for (const piece of data) yield await engine.dumpedMemory(input, piece)
    }
    const paths: string[] = []
    // If a file changes, passing MEMORY removes the memory.bin that an earlier reproducer left here. Otherwise the user
    // could share that old GPU memory by accident, along with a reproducer that has none.
    for (const { name, bytes } of files) paths.push(await folder.write([name], [bytes], [MEMORY]))
    if (data.length > 0) paths.push(await folder.write(MEMORY, memory()))
    return { paths, contents }
  })
}
