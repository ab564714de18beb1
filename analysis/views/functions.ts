import { unlessDamaged } from '../../parsers/errors'
import { INSTRUCTION_SIZE } from '../../parsers/sass/model'
import type { FunctionId } from '../model/claims'
import { archName } from '../model/format'
import { holdsFunction } from '../workspace/code/names'
import type { Workspace } from '../workspace/workspace'

/** A batch ends after this long, so that the engine can answer other calls while a library is being listed. */
const BATCH_MS = 40
const LONGEST_NAME = 400

export interface ModuleRow {
  id: string
  input: string
  /** Distinguishes the module from the others in its input. */
  label: string | null
  arch: string | null
}

export interface FunctionRow {
  id: FunctionId
  /** Demangled, and cut short if it is very long. */
  name: string
  /** The mangled name, or null if it is the same as `name`. */
  mangled: string | null
  instructions: number
}

export interface ModuleFunctions {
  moduleId: string
  functions: FunctionRow[]
  damage: string | null
}

/** Finds the function of an input that has this mangled name. */
export function functionNamed(
  { catalog }: Workspace,
  input: string,
  name: string,
  arch: string | null,
): FunctionId | null {
  const modules = catalog.modules.filter((module) => module.input.name === input && archName(module.arch) === arch)
  const holder = modules.find((module) => holdsFunction(module, name))
  return holder?.functions().find((fn) => fn.name === name)?.id ?? null
}

export function listModules({ catalog }: Workspace): ModuleRow[] {
  return catalog.modules.map(({ id, input, embedded, arch }) => ({
    id,
    input: input.name,
    label: embedded?.label ?? null,
    arch: archName(arch),
  }))
}

/** Lists the functions of the first module, and of as many more as fit in `BATCH_MS`. The modules are not cached. */
export function listFunctions({ catalog, services }: Workspace, moduleIds: string[]): ModuleFunctions[] {
  const started = Date.now()
  const batch: ModuleFunctions[] = []
  for (const moduleId of moduleIds) {
    const read = (): FunctionRow[] =>
      (catalog.modules[Number(moduleId)]?.readFunctions() ?? []).map(({ id, name, size }) => ({
        id,
        name: name === null ? 'unnamed code' : services.demangle(name).slice(0, LONGEST_NAME),
        mangled: name?.startsWith('_Z') ? name : null,
        instructions: Math.floor(size / INSTRUCTION_SIZE),
      }))
    batch.push(
      unlessDamaged<ModuleFunctions>(
        () => ({ moduleId, functions: read(), damage: null }),
        ({ message }) => ({ moduleId, functions: [], damage: message }),
      ),
    )
    if (Date.now() - started > BATCH_MS) break
  }
  return batch
}
