import { unlessDamaged } from '../../parsers/errors'
import { remember } from '../../parsers/lazy'
import { ascending, lastAtOrBefore } from '../../parsers/sorted'
import type { CodeFunction, CodeLocation, CodeModule } from '../code/catalog'
import type { Input } from '../inputs/input'
import type { Workspace } from '../workspace'

/** The modules of one dump, by the addresses that they were loaded at. */
export class LoadedModules {
  /** Modules that could not be read while looking for a PC. */
  readonly warnings = new Set<string>()
  private readonly modules: CodeModule[]
  private readonly loadedFunctions = new Map<CodeModule, CodeFunction[]>()

  constructor(
    readonly workspace: Workspace,
    readonly input: Input,
  ) {
    this.modules = workspace.catalog.modules.filter((module) => module.input === input)
  }

  /** Tries the launch's own module first: a process can have hundreds, and each is read only if it must be. */
  locate(pc: bigint, launch: { moduleHandle: bigint } | null): CodeLocation | null {
    const own = this.modules.filter(({ embedded }) => launch && embedded?.handle === launch.moduleHandle)
    for (const module of [...own, ...this.modules]) {
      const functions = this.functionsOf(module)
      const fn = functions[lastAtOrBefore(functions, pc, ({ address }) => address!)]
      if (fn && pc - fn.address! < fn.size) return { fn, offset: Number(pc - fn.address!) }
    }
    return null
  }

  /** Whether any of the code that has been looked at is damaged. */
  get lacksCode(): boolean {
    return this.warnings.size > 0 || this.modules.some((module) => module.losses().length > 0)
  }

  private functionsOf(module: CodeModule): CodeFunction[] {
    return remember(this.loadedFunctions, module, () =>
      unlessDamaged(
        () => module.functions().filter(({ address }) => address !== null),
        (error) => {
          this.warnings.add(error.message)
          return []
        },
      ).sort((a, b) => ascending(a.address!, b.address!)),
    )
  }
}
