import { unlessDamaged } from '../../parsers/errors'
import { remember } from '../../parsers/lazy'
import type { PtxFunction, PtxModule } from '../../parsers/ptx/model'
import { readPtx } from '../../parsers/ptx/ptx'
import type { CodeFunction } from '../workspace/code/catalog'
import { ptxFor, type PtxSource } from '../workspace/code/ptx-sources'
import type { Workspace } from '../workspace/workspace'

/** The PTX that a kernel was built from. */
export interface KernelSource {
  label: string
  text: string
  module: PtxModule
  kernel: PtxFunction
}

/** Why a kernel has none. `isDamaged` is for PTX that is there and cannot be read. */
export interface NoSource {
  reason: string
  isDamaged: boolean
}

/** A library's PTX does not all fit in memory, and its kernels come a module at a time. */
let last: { ptx: PtxSource['ptx']; text: string; module: PtxModule | null } | null = null

const opened = (ptx: PtxSource['ptx']): NonNullable<typeof last> =>
  (last = last?.ptx === ptx ? last : { ptx, text: ptx.text(), module: null })

/**
 * Caches the kernel names of each PTX file, so that a kernel without PTX does not cause every file to be read again.
 */
const headings = new WeakMap<PtxSource['ptx'], string>()

/**
 * Joins the `.entry NAME` headings of a PTX text. Joining copies them, whereas a substring would keep the whole text in
 * memory.
 */
const headingsIn = (text: string): string => ['', ...(text.match(/\.entry\b[^({]*/g) ?? [])].join('\n')

/**
 * A fatbin's PTX for an older target was compiled apart from its cubins, with another `__CUDA_ARCH__`, so it is not their
 * source. PTX that the cubin itself holds, or that the user gives beside it, is taken at its word.
 */
export function sourceOf(workspace: Workspace, fn: CodeFunction): KernelSource | NoSource {
  let lack: NoSource = { reason: 'its PTX is not among the inputs', isDamaged: false }
  const isInFatbin = (fn.module.embedded?.ptx?.length ?? 0) > 0
  for (const source of fn.name === null ? [] : ptxFor(workspace, fn)) {
    const { ptx } = source
    if (!remember(headings, ptx, () => headingsIn(opened(ptx).text)).includes(fn.name!)) continue
    const own = opened(ptx)
    const found = unlessDamaged<KernelSource | NoSource | null>(
      () => {
        const module = (own.module ??= readPtx(own.text))
        const kernel = module.functions.find(({ name, kind }) => name === fn.name && kind === 'kernel')
        if (!kernel) return null
        if (isInFatbin && !('lineOf' in source) && module.target?.replace(/\D/g, '') !== String(fn.arch))
          return { reason: `its PTX is for ${module.target}, and was compiled apart from it`, isDamaged: false }
        kernel.body()
        return { label: ptx.label, text: own.text, module, kernel }
      },
      ({ message }) => ({ reason: `${ptx.label}: ${message}`, isDamaged: true }),
    )
    if (found && 'kernel' in found) return found
    if (found && !lack.isDamaged) lack = found
  }
  return lack
}
