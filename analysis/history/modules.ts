import type { ByteSource } from '../../parsers/bytes/byte-source'
import { isElf } from '../../parsers/elf/header'
import { unlessDamaged } from '../../parsers/errors'
import { HostImage } from '../../parsers/host-core/host-image'
import type { RecordedModule } from '../../parsers/record/definitions'
import { baseName } from '../model/format'
import type { FoundBinary } from '../workspace/host-services'
import type { Workspace } from '../workspace/workspace'

function* candidates({ inputs, services }: Workspace, path: string): Generator<FoundBinary> {
  for (const { name, hostBinary } of inputs) if (hostBinary) yield { name, source: hostBinary }
  yield* services.host.binariesAt(path)
}

/**
 * Calls `read` on a program or library that a record names. The file is open only while `read` runs. Null if no file of
 * exactly that build is found, or if it is damaged.
 */
export function readModule<T>(
  workspace: Workspace,
  { path, buildId }: RecordedModule,
  read: (image: HostImage, source: ByteSource) => T | null,
): T | null {
  for (const { name, source, isChosenByCore } of candidates(workspace, path)) {
    // Without a build ID a file cannot be verified, so it is used only if it has the same name and the user supplied
    // it, as by putting it beside the record.
    if (buildId === null && (isChosenByCore || baseName(name) !== baseName(path))) continue
    const found = unlessDamaged(
      () => {
        const image = isElf(source) ? new HostImage(source) : null
        return image?.buildId() === buildId ? read(image, source) : null
      },
      () => null,
    )
    if (found !== null) return found
  }
  return null
}
