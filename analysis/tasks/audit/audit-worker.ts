import { unlessDamaged } from '../../../parsers/errors'
import { type SassFunction, UNDECODED } from '../../../parsers/sass/model'
import { findWrittenHints } from '../../checks/cache-policy/ptx-pairing'
import { checkFunction } from '../../checks/run-checks'
import { effectTableOf } from '../../isa/effect-table'
import { forgetAnalyses } from '../../isa/per-function'
import type { FunctionId } from '../../model/claims'
import type { Audit, FunctionPlace } from '../../model/findings'
import type { CodeFunction } from '../../workspace/code/catalog'
import { ptxFor } from '../../workspace/code/ptx-sources'
import { type Selection, selectsArch, selectsName } from '../../workspace/code/selection'
import type { Workspace } from '../../workspace/workspace'

export interface ModuleSummary {
  id: string
  arch: number | null
}

export interface SurveyedFunction {
  id: FunctionId
  arch: number | null
  /** The size of the function's machine code. It is 0 in a listing, which needs no disassembler. */
  bytes: number
  module: string
  moduleBytes: number
  /** Equal for functions on which the checks give equal results. */
  identity: string
}

/** A part of an input that could not be used. */
export interface Damage {
  input: string
  message: string
}

export interface CheckedBatch {
  /** Null for a function that could not be disassembled. */
  audits: (Audit | null)[]
  /** Why some functions could not be disassembled. */
  missing: string[]
  warnings: string[]
}

/** The steps of an audit. They keep no state, so any worker that has the inputs open can run any step. */
export interface AuditWorker {
  auditModules(): Promise<ModuleSummary[]>
  surveyModules(ids: string[], selection: Selection): Promise<{ functions: SurveyedFunction[]; damage: Damage[] }>
  checkBatch(ids: FunctionId[]): Promise<CheckedBatch>
  placeFunctions(ids: FunctionId[]): Promise<FunctionPlace[]>
}

/** This must be a cryptographic hash, because a collision would leave a function unchecked. */
export type Digest = (description: string, code: Uint8Array) => string

export function auditWorker(open: () => Promise<Workspace>, digest: Digest): AuditWorker {
  return {
    auditModules: async () => (await open()).catalog.modules.map(({ id, arch }) => ({ id, arch })),

    async surveyModules(ids, selection) {
      const workspace = await open()
      const damage: Damage[] = []
      const functions = ids.flatMap((id) => {
        const module = workspace.catalog.modules[Number(id)]!
        const isSelected = ({ arch, name }: CodeFunction): boolean =>
          selectsArch(selection, arch) &&
          selectsName(selection, name, (mangled) => workspace.services.demangle(mangled))
        const surveyed = unlessDamaged(
          () =>
            module
              .readFunctions()
              .filter(isSelected)
              .map((fn) => survey(workspace, fn, digest)),
          (error) => {
            const { message } = error.message.startsWith(module.label) ? error : error.about(module.label)
            damage.push({ input: module.input.name, message })
            return []
          },
        )
        damage.push(...module.losses().map((message) => ({ input: module.input.name, message })))
        return surveyed
      })
      return { functions, damage }
    },

    async checkBatch(ids) {
      const workspace = await open()
      const functions = [...functionsOf(workspace, ids)]
      const loaded = await workspace.loader.loadMany(functions)
      const missing = new Set(loaded.flatMap(({ missing }) => missing?.message ?? []))
      // The disassembler's results only warn of listings from another build. Those warnings are dropped, because an
      // audit checks such a listing separately.
      const { name } = workspace.services.disassembler
      const warnings = loaded.flatMap(({ warnings, textFrom }) => (textFrom === name ? [] : warnings))
      const audits = functions.map((fn) => {
        const { sass, textFrom } = loaded.shift()!
        const isGarbled = textFrom !== null && 'cubin' in fn.origin && isMostlyUndecoded(sass)
        if (isGarbled)
          missing.add(
            `most words of some sm_${fn.arch} code are no known instructions. The file may be damaged, or need a newer nvdisasm`,
          )
        const audit =
          textFrom === null || isGarbled
            ? null
            : checkFunction(sass, { place: () => workspace.placeOf(fn), ptx: ptxFor(workspace, fn) })
        forgetAnalyses(sass)
        return audit
      })
      return { audits, missing: [...missing], warnings }
    },

    async placeFunctions(ids) {
      const workspace = await open()
      return Array.from(functionsOf(workspace, ids), (fn) => workspace.placeOf(fn))
    },
  }
}

function isMostlyUndecoded(sass: SassFunction): boolean {
  return 2 * effectTableOf(sass).where(({ opcode }) => opcode === UNDECODED).length > sass.instructions.length
}

/** Yields the functions with these ids. A module is opened once for consecutive ids in it, and is not cached. */
export function* functionsOf({ catalog }: Workspace, ids: readonly FunctionId[]): Generator<CodeFunction> {
  let functions: CodeFunction[] = []
  for (const id of ids) {
    const [module = '', index] = id.split('.')
    if (functions[0]?.module.id !== module) functions = catalog.modules[Number(module)]!.readFunctions()
    yield functions[Number(index)]!
  }
}

function survey(workspace: Workspace, fn: CodeFunction, digest: Digest): SurveyedFunction {
  const { id, arch, origin } = fn
  const module = fn.module.id
  if ('listed' in origin) return { id, arch, module, bytes: 0, moduleBytes: 0, identity: id }
  const { cubin, entry } = origin
  const unique = { id, arch, module, bytes: fn.size, moduleBytes: cubin.source.size, identity: id }
  const { name, code, relocations, localFunctions, ...rest } = cubin.describe(entry, [])
  // If a function's PTX has cache hints, its results quote lines of that PTX, so no other function can share them.
  if (findWrittenHints(name, ptxFor(workspace, fn))) return unique
  const locals = localFunctions.map((local) => [local.offset, local.name.replace(entry.name, '')])
  const description = [rest, locals, [...relocations], [...(cubin.attributes(entry)?.indirectTargets ?? [])]]
  return { ...unique, identity: digest(JSON.stringify(description), code!) }
}
