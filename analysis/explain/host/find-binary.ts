import { isElf } from '../../../parsers/elf/header'
import { InputError, unlessDamaged } from '../../../parsers/errors'
import type { HostCore, MappedFile } from '../../../parsers/host-core/host-core'
import { HostImage } from '../../../parsers/host-core/host-image'
import { baseName } from '../../model/format'
import type { FoundBinary } from '../../workspace/host-services'
import type { Workspace } from '../../workspace/workspace'

export interface LoadedBinary {
  name: string
  image: HostImage
  /** The load bias: the address at which the binary was loaded, minus its link-time address. */
  bias: bigint
}

/** Runs `work` with the binary that holds an address, or with null. A file of another build is never used. */
export async function withBinaryAt<T>(
  workspace: Workspace,
  core: HostCore,
  address: bigint,
  warnings: string[],
  work: (binary: LoadedBinary | null) => Promise<T>,
): Promise<T> {
  const file = core.fileAt(address)
  // A core from QEMU lists no mapped files. Then only the main program can be located, using its entry point.
  const path = file?.path ?? (core.files.length === 0 ? core.program : null)
  if (path === null) return work(null)
  function* candidates(): Generator<FoundBinary> {
    for (const { name, hostBinary } of workspace.inputs) if (hostBinary) yield { name, source: hostBinary }
    yield* workspace.services.host.binariesAt(path!)
  }
  const refusals: string[] = []
  for (const found of candidates()) {
    const { binary, isSameBuild } = unlessDamaged(
      () => {
        const placed = place(core, found, file, address)
        return { binary: placed, isSameBuild: placed && compareBuild(core, placed) }
      },
      () => ({ binary: null, isSameBuild: null }),
    )
    const isNamesake = baseName(found.name).replace(/\.(?:xz|gz|zst)$/, '') === baseName(path)
    if (isSameBuild === false && isNamesake) refusals.push(`${found.name} was not used, as it is from another build`)
    if (!binary || !(isSameBuild ?? (isNamesake && !found.isChosenByCore))) continue
    if (!isSameBuild) warnings.push(`the core has no build ID for ${found.name}, so it is matched only by its name`)
    try {
      return await work(binary)
    } catch (error) {
      if (!(error instanceof InputError)) throw error
      refusals.push(`${found.name} was not used: ${error.message}`)
    }
  }
  warnings.push(...refusals)
  return work(null)
}

function place(core: HostCore, found: FoundBinary, file: MappedFile | undefined, address: bigint): LoadedBinary | null {
  if (!isElf(found.source)) return null
  const image = new HostImage(found.source)
  const first = core.files.findLast(
    ({ path, offset, start }) => path === file?.path && offset === 0n && start <= address,
  )
  const bias = first ? first.start - image.start : file || core.entry === null ? null : core.entry - image.entry
  return bias === null || (!file && image.fileOffset(address - bias) === null)
    ? null
    : { name: found.name, image, bias }
}

/**
 * Whether a binary is the build that the core ran. Null if the core holds only part of the binary's fingerprint and
 * that part matches, since a few bytes are easy to guess and so prove nothing.
 */
function compareBuild(core: HostCore, { image, bias }: LoadedBinary): boolean | null {
  const agreements = image.fingerprint().map(({ address, bytes }) => {
    const held = core.read(address + bias, bytes.length)
    return held.every((byte, at) => byte === bytes[at]) && (held.length === bytes.length || null)
  })
  return agreements.includes(false) ? false : agreements.includes(null) ? null : true
}
