import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { FunctionId } from '../../analysis/model/claims'
import { EVERYTHING, type Selection } from '../../analysis/workspace/code/selection'
import { InputError } from '../../parsers/errors'
import { cutDown } from '../../reports/reproducer/cut-down'
import type { EngineApi } from '../engine/api'
import { assemble, findCompilers, verifyOpen } from './build-with-compilers'
import type { Engines } from './with-engine'

/** A kernel that does not do what its PTX says, and the engine that has it open. */
export interface Witnessed {
  engine: EngineApi
  id: FunctionId
  /** A sentence on how far the kernel could be cut down. */
  remark: string
}

/**
 * Finds the first kernel that differs from its PTX, and cuts it down if one of the given compilers gets it wrong too.
 */
export async function findWitness(
  engines: Engines,
  paths: readonly string[],
  selection: Selection,
  named: readonly string[],
): Promise<Witnessed> {
  const { findings, verdict } = await verifyOpen(engines.first, selection, paths, engines.progress)
  const [finding] = findings
  if (!finding)
    throw new InputError(
      'mismatch',
      `${paths[0]}: no reproducer can be made, since that takes a whole CUDA core dump, or a kernel that differs from its PTX. ${verdict.headline}`,
    )
  const { text, target, ptxas, isTimed } = await engines.first.sourceOfKernel(finding.functionId)
  const whole = (why: string): Witnessed => ({
    engine: engines.first,
    id: finding.functionId,
    remark: `The PTX was not cut down, since ${why}.`,
  })
  // A reduced kernel might go wrong only with the executor's order of lanes, and no longer with the GPU's.
  if (isTimed) return whole('its wrong value depends on the order in which the lanes of a warp run')
  const compilers = [...(await findCompilers(named))].sort(([a], [b]) => Number(b === ptxas) - Number(a === ptxas))
  const engine = engines.startAnother()
  let builds = 0
  for (const [version, program] of compilers) {
    let id: FunctionId | undefined
    async function goesWrong(ptx: string): Promise<boolean> {
      engines.progress({ task: `Cutting the PTX down with ptxas ${version}`, done: null, total: null })
      const [source, cubin] = ['ptx', 'cubin'].map((end) => join(engines.scratchFolder, `cut-${builds}.${end}`)) as [
        string,
        string,
      ]
      builds++
      writeFileSync(source, ptx)
      if ((await assemble(program, target, 3, source, cubin)) !== null) return false
      await engine.open({
        files: [
          { path: cubin, name: 'kernel.cubin' },
          { path: source, name: 'kernel.ptx' },
        ],
      })
      id = (await engine.listKernels('0', EVERYTHING)).kernels[0]?.id
      return id !== undefined && engine.stillDiffers(id)
    }
    const least = await cutDown(text, finding.function!, goesWrong)
    if (least !== null && (await goesWrong(least)))
      return {
        engine,
        id: id!,
        remark: `The PTX was cut down, and built with ptxas ${version} -arch=${target} -O3.`,
      }
  }
  const why = compilers.length === 0 ? 'no ptxas was found' : 'no ptxas at hand gets it wrong'
  return whole(`${why}; give one with --ptxas`)
}
