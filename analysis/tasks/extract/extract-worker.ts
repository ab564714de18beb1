import { readAll } from '../../../parsers/bytes/byte-source'
import { Cubin } from '../../../parsers/cubin/cubin'
import { InputError, unlessDamaged } from '../../../parsers/errors'
import type { FunctionId } from '../../model/claims'
import type { Workspace } from '../../workspace/workspace'
import { functionsOf } from '../audit/audit-worker'
import { listingText } from './listing-text'

export interface Extractable {
  kind: 'cubin' | 'ptx'
  /** Among those of its kind. A cubin's is its module's id. */
  index: number
  /** Where it is in the input; null if it is the input. */
  label: string | null
  arch: number | null
}

/** Hands out what is inside the open inputs. The caller writes the files, so a page cannot. */
export interface ExtractWorker {
  extractables(): Promise<Extractable[]>
  /** `ptx` is what a build with line info embeds. */
  extractCubin(index: number): Promise<{ bytes: Uint8Array; ptx: string | null }>
  extractPtx(index: number): Promise<string>
  extractListing(ids: FunctionId[]): Promise<string>
}

export function extractWorker(open: () => Promise<Workspace>): ExtractWorker {
  return {
    async extractables() {
      const { catalog, inputs } = await open()
      return [
        ...catalog.modules.flatMap(({ embedded, arch }, index): Extractable[] =>
          embedded ? [{ kind: 'cubin', index, label: embedded.label, arch }] : [],
        ),
        ...inputs
          .flatMap(({ ptx = [] }) => ptx)
          .map(({ label, arch }, index): Extractable => ({ kind: 'ptx', index, label, arch })),
      ]
    },

    async extractCubin(index) {
      const source = (await open()).catalog.modules[index]!.embedded!.open()
      return {
        bytes: readAll(source),
        ptx: unlessDamaged(
          () => new Cubin(source).embeddedPtx(),
          () => null,
        ),
      }
    },

    extractPtx: async (index) => (await open()).inputs.flatMap(({ ptx = [] }) => ptx)[index]!.text(),

    async extractListing(ids) {
      const workspace = await open()
      const loaded = await workspace.loader.loadMany([...functionsOf(workspace, ids)])
      // A few unknown words are listed as such, beside their bytes.
      const missing = loaded.find((each) => each.missing && (each.textFrom === null || !each.sass.complete))?.missing
      if (missing) throw new InputError('unsupported', `no listing was written: ${missing.message}`)
      return loaded.map(({ sass }) => listingText(sass)).join('')
    },
  }
}
