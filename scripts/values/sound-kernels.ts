import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { Verified } from '../../analysis/model/findings'
import { type KernelPair, pairOf } from '../../analysis/verify/kernel-pair'
import { type KernelSource, sourceOf } from '../../analysis/verify/pairing'
import { verifyKernel } from '../../analysis/verify/verify-kernel'
import { builtInDisassembler } from '../../analysis/workspace/code/disassembler'
import { readInput } from '../../analysis/workspace/inputs/read-input'
import { Workspace } from '../../analysis/workspace/workspace'
import { memorySource, readAll } from '../../parsers/bytes/byte-source'
import type { SassFunction } from '../../parsers/sass/model'
import { openInputFile } from '../../src-main/files/open-input-file'
import { hostServices } from '../../src-main/host-code/host-services'
import { nvdisasmDisassembler } from '../../src-main/nvdisasm/nvdisasm'
import { decoders } from './cubin-kernels'
import { type Recorded, recordedKernels, recordedOperations } from './results'

export const VALUES_FOLDER = join(import.meta.dirname, '../../test/fixtures/values')

/** A kernel of `test/fixtures/values`, with a launch of it that was recorded on a GPU. */
export interface SoundKernel {
  program: string
  cubin: Uint8Array
  recorded: Recorded
  sass: SassFunction
  /** Verifies some other SASS against this kernel's PTX. */
  verify(sass: SassFunction): Verified
}

async function unpacked(name: string): Promise<Uint8Array> {
  const scratch = mkdtempSync(join(tmpdir(), 'faultline-values-'))
  try {
    return readAll(await openInputFile(join(VALUES_FOLDER, name), name, scratch, () => {}))
  } finally {
    rmSync(scratch, { recursive: true, force: true })
  }
}

export async function soundKernels(): Promise<Map<string, SoundKernel>> {
  const kernels = new Map<string, SoundKernel>()
  for (const [program, read] of Object.entries({ kernels: recordedKernels, operations: recordedOperations })) {
    const cubin = await unpacked(`${program}.sm_90.cubin.xz`)
    const workspace = new Workspace([readInput(program, memorySource(cubin))], {
      disassembler: builtInDisassembler(decoders, nvdisasmDisassembler('none')),
      host: hostServices([]),
      demangle: String,
      findSource: () => null,
      progress() {},
    })
    for (const recorded of read(await unpacked(`${program}.bin.xz`))) {
      const fn = workspace.catalog.modules[0]!.functions().find(({ name }) => name === recorded.name)!
      const verify = (sass: SassFunction): Verified =>
        verifyKernel(pairOf(sourceOf(workspace, fn) as KernelSource, fn, sass) as KernelPair, workspace.placeOf(fn))
          .verified
      kernels.set(recorded.name, { program, cubin, recorded, sass: (await workspace.loader.load(fn)).sass, verify })
    }
  }
  return kernels
}
