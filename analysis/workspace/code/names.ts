import { unlessDamaged } from '../../../parsers/errors'
import { remember } from '../../../parsers/lazy'
import type { Workspace } from '../workspace'
import type { CodeFunction, CodeModule } from './catalog'
import { nameFit, parseName } from './parse-name'

const functionLists = new WeakMap<Workspace, CodeFunction[]>()

/** Every function in the open inputs. A damaged module has none. */
export function allFunctions(workspace: Workspace): CodeFunction[] {
  const { catalog, services } = workspace
  return remember(functionLists, workspace, () =>
    catalog.modules.flatMap((module, done) => {
      services.progress({ task: 'Looking through the code', done, total: catalog.modules.length })
      return unlessDamaged(
        () => module.functions(),
        () => [],
      )
    }),
  )
}

/** A module's functions, read anew and not kept, for a pass over a whole library. A damaged module has none. */
export const passingFunctions = (module: CodeModule): CodeFunction[] =>
  unlessDamaged(
    () => module.readFunctions(),
    () => [],
  )

const namesByModule = new WeakMap<CodeModule, Set<string | null>>()

/** Whether a module has a function of this mangled name. Only the module's names are kept in memory, not its code. */
export function holdsFunction(module: CodeModule, name: string | null): boolean {
  return remember(namesByModule, module, () => new Set(passingFunctions(module).map((fn) => fn.name))).has(name)
}

/** The items whose mangled names fit a name, however a tool or a person spelled it. Only the best fits are kept. */
export function bestNamed<T>(
  workspace: Workspace,
  name: string,
  items: readonly T[],
  mangledNameOf: (item: T) => string | null,
): T[] {
  const exact = items.filter((item) => mangledNameOf(item) === name)
  if (exact.length > 0) return exact
  if (name.startsWith('_Z') && name.endsWith('...'))
    return items.filter((item) => mangledNameOf(item)?.startsWith(name.slice(0, -3)))

  const { services } = workspace
  const given = parseName(services.demangle(name))
  const fits = items.flatMap((item) => {
    const mangled = mangledNameOf(item)
    // A mangled name contains its identifiers verbatim, so a substring test avoids demangling a whole library.
    const fit = mangled?.includes(given.path.at(-1) ?? '')
      ? nameFit(given, parseName(services.demangle(mangled)))
      : null
    return fit === null ? [] : [{ item, fit }]
  })
  const best = fits.reduce((most, { fit }) => Math.max(most, fit), -Infinity)
  return fits.filter(({ fit }) => fit === best).map(({ item }) => item)
}

export function functionsNamed(workspace: Workspace, name: string): CodeFunction[] {
  return bestNamed(workspace, name, allFunctions(workspace), (fn) => fn.name)
}

/** False for a fragment of a listing whose offsets count from its own first line, and not from the function's start. */
export function hasTrueOffsets({ origin }: CodeFunction): boolean {
  return !('listed' in origin) || origin.listed.startIsKnown
}
