import { type ByteSource, memorySource, readAll, sliceSource } from '../../parsers/bytes/byte-source'
import { isCubin } from '../../parsers/cubin/cubin'
import { unlessDamaged } from '../../parsers/errors'
import { fatbinAtStart, isFatbin } from '../../parsers/fatbin/fatbin'
import { remember } from '../../parsers/lazy'
import { requireWithin } from '../../parsers/limits'
import type { ProcessRecord } from '../../parsers/record/record'
import { CodeCatalog, type CodeFunction } from '../workspace/code/catalog'
import type { Input } from '../workspace/inputs/input'
import type { Workspace } from '../workspace/workspace'
import { readModule } from './modules'

/**
 * The architecture that is assumed if there is no dump, since a record does not name its GPU. Any architecture will do,
 * because all builds of a kernel compute the same thing.
 */
const USUAL_ARCHITECTURE = 90

/** Copies the cubin that best matches `arch` out of the fatbin at the start of `source`. */
function cubinIn(source: ByteSource, arch: number): ByteSource | null {
  if (!isFatbin(source)) return null
  const cubins = fatbinAtStart(source).filter(({ kind }) => kind === 'cubin')
  const distance = (built: number): number => (built <= arch ? arch - built : built)
  const [best] = cubins.sort((a, b) => distance(a.arch) - distance(b.arch))
  if (!best) return null
  requireWithin('sectionBytes', best.size, 'it is probably damaged')
  return memorySource(Uint8Array.from(readAll(best.open())))
}

/**
 * Loads the code that a record's launches ran, from the record itself or from the libraries that it names. This code is
 * not in the workspace's catalog.
 */
export class RecordedCode {
  private readonly modules = new Map<number, CodeFunction[]>()

  constructor(
    private readonly workspace: Workspace,
    private readonly input: Input,
    private readonly record: ProcessRecord,
  ) {}

  /** Empty if the code is not recorded, not found, or damaged. */
  functionsIn(code: number): CodeFunction[] {
    return remember(this.modules, code, () =>
      unlessDamaged(
        () => {
          const cubin = this.cubinOf(code)
          const cubins = cubin ? [{ label: null, arch: null, open: () => cubin }] : []
          return new CodeCatalog([{ ...this.input, cubins }]).modules.flatMap((module) => module.functions())
        },
        () => [],
      ),
    )
  }

  private cubinOf(code: number): ByteSource | null {
    const place = this.record.definitions.code(code)
    const arch = this.workspace.inputs.find(({ dump }) => dump)?.dump?.devices[0]?.arch ?? USUAL_ARCHITECTURE
    if (!place) return null
    if ('bytes' in place) {
      const source = memorySource(place.bytes)
      return isCubin(source) ? source : cubinIn(source, arch)
    }
    return readModule(this.workspace, place.module, (image, file) => {
      const start = image.fileOffset(place.address)
      return start === null ? null : cubinIn(sliceSource(file, start, file.size - start), arch)
    })
  }
}
