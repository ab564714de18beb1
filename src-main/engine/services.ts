import { dirname } from 'node:path'
import { builtInDisassembler } from '../../analysis/workspace/code/disassembler'
import type { Services } from '../../analysis/workspace/workspace'
import { remember } from '../../parsers/lazy'
import { sourceFinder } from '../files/source-finder'
import { hostServices } from '../host-code/host-services'
import { nvdisasmDisassembler } from '../nvdisasm/nvdisasm'
import { decodersIn } from './decoders'
import { demangle } from './demangler'
import type { WorkerSettings } from './settings'

const decoders = new Map<string, ReturnType<typeof decodersIn>>()

/** What the analyses get from this machine, for inputs at these paths. */
export function servicesFor(
  { tableFolder, nvdisasm, scratchFolder }: WorkerSettings,
  paths: readonly string[],
  sourceRoots: readonly string[] = [],
): Services {
  const folders = paths.map((path) => dirname(path))
  return {
    host: hostServices(folders),
    disassembler: builtInDisassembler(
      remember(decoders, tableFolder, () => decodersIn(tableFolder)),
      nvdisasmDisassembler(nvdisasm, scratchFolder),
    ),
    demangle,
    findSource: sourceFinder(sourceRoots, folders),
    progress() {},
  }
}
