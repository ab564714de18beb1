import { lastAtOrBefore } from '../../parsers/sorted'
import type { FunctionPlace } from '../model/findings'
import { archName } from '../model/format'
import type { KernelName } from '../model/frames'
import { CodeCatalog, type CodeFunction, type CodeLocation } from './code/catalog'
import type { Disassembler } from './code/disassembler'
import { CodeLoader } from './code/loader'
import { fitOfSource, type SourceFile, type SourceFit } from './code/source-fit'
import type { HostServices } from './host-services'
import type { Input } from './inputs/input'

export interface Progress {
  task: string
  /** `done` and `total` are both null where the amount of work is not known. */
  done: number | null
  total: number | null
}

/** What the analyses need from the machine that they run on. */
export interface Services {
  disassembler: Disassembler
  host: HostServices
  /** Demangles a name. A name that is not mangled is returned unchanged. */
  demangle(name: string): string
  /** Finds a source file by the path that line info gives. Of several, it takes the first that fits best. */
  findSource: (path: string, fitOf?: (source: SourceFile) => SourceFit) => SourceFile | null
  progress: (update: Progress) => void
  signal?: AbortSignal
}

/** The inputs that are open together, and the code in them. */
export class Workspace {
  readonly services: Services
  readonly catalog: CodeCatalog
  readonly loader: CodeLoader

  constructor(
    readonly inputs: readonly Input[],
    services: Services,
  ) {
    this.services = {
      ...services,
      findSource: (path) =>
        services.findSource(path, (source) =>
          fitOfSource(this.catalog.modules, (name) => services.demangle(name), path, source),
        ),
    }
    this.catalog = new CodeCatalog(inputs)
    this.loader = new CodeLoader(this.catalog, services.disassembler, services.signal)
  }

  kernelName(mangled: string): KernelName {
    return { name: this.services.demangle(mangled), mangled }
  }

  /** The demangled name of the function at a location, which can be a local one: `$kernel$callee`. */
  functionNameAt({ fn, offset }: CodeLocation): string | null {
    const local = fn.localFunctions[lastAtOrBefore(fn.localFunctions, offset, (each) => each.offset)]
    const mangled = local ? local.name.slice(local.name.lastIndexOf('$') + 1) : fn.name
    return mangled === null ? null : this.services.demangle(mangled)
  }

  placeOf(fn: CodeFunction): FunctionPlace {
    return {
      function: fn.name,
      functionName: fn.name === null ? null : this.services.demangle(fn.name),
      functionId: fn.id,
      arch: archName(fn.arch),
      module: fn.module.label,
    }
  }
}
