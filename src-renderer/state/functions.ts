import { create } from 'zustand'
import type { FunctionRow, ModuleFunctions, ModuleRow } from '../../analysis/views/functions'
import { ask, watchInputs } from '../engine/ask'
import { attempt } from './frame'

/** Listing a library's modules means unpacking them, so only this many are listed without the user asking. */
const MOST_MODULES_UNASKED = 256
const MODULES_PER_CALL = 64

/** The modules of the inputs, and the functions of those that have been read. */
interface Functions {
  modules: ModuleRow[]
  listed: ReadonlyMap<string, ModuleFunctions>
  isListing: boolean
}

export const useFunctions = create<Functions>(() => ({ modules: [], listed: new Map(), isListing: false }))

export const moduleOf = (functionId: string): string => functionId.split('.')[0]!

/** Lists the functions of some modules in small batches, so that the engine can answer other calls in between. */
export async function listModules(ids: string[]): Promise<void> {
  const isCurrent = watchInputs()
  const waiting = (): string[] => ids.filter((id) => !useFunctions.getState().listed.has(id))
  await attempt(async () => {
    while (isCurrent() && waiting().length > 0) {
      useFunctions.setState({ isListing: true })
      const batch = await ask('functions', waiting().slice(0, MODULES_PER_CALL))
      if (isCurrent())
        useFunctions.setState(({ listed }) => ({
          listed: new Map([...listed, ...batch.map((each) => [each.moduleId, each] as const)]),
        }))
    }
  })
  if (isCurrent()) useFunctions.setState({ isListing: false })
}

export function listAllModules(): Promise<void> {
  return listModules(useFunctions.getState().modules.map(({ id }) => id))
}

/** Loads the list of modules and their functions. `onFirst` gets the first function as soon as it is known. */
export function indexFunctions(onFirst: (first: FunctionRow) => unknown): Promise<void> {
  return attempt(async () => {
    const isCurrent = watchInputs()
    const modules = await ask('modules')
    if (!isCurrent()) return
    useFunctions.setState({ modules })
    const ids = modules.slice(0, MOST_MODULES_UNASKED).map(({ id }) => id)
    for (const id of ids) {
      await listModules([id])
      const read = useFunctions.getState().listed.get(id)
      if (!isCurrent() || !read) return
      if (!read.functions[0]) continue
      await onFirst(read.functions[0])
      break
    }
    if (isCurrent()) await listModules(ids)
  })
}
