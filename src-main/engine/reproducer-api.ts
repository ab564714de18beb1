import type { FunctionId } from '../../analysis/model/claims'
import type { Report } from '../../analysis/model/report'
import type { MemorySpan } from '../../analysis/model/reproducer'
import type { WitnessPlan } from '../../analysis/tasks/verify/witness-plan'
import { InputError } from '../../parsers/errors'
import type { Inclusions } from '../../reports/redaction'
import type { ReproducerFiles } from '../../reports/reproducer/files'
import { identity } from '../cases/machine'
import type { Session } from './session'

/** The most bytes that the window can hand over as one download. */
const LARGEST_ZIPPED = 256 << 20

/** Making a reproducer runs nothing. The caller writes the files, so that a web page cannot use this to write any. */
export interface ReproducerApi {
  reproducer(include: Inclusions): Promise<ReproducerFiles>
  /** Makes the reproducer of a kernel whose SASS `verify` finds to differ from its PTX. */
  witnessReproducer(id: FunctionId, include: Inclusions): Promise<ReproducerFiles>
  /**
   * Gives such a kernel's PTX, the target to build it for, and the version of the ptxas that built it. `isTimed` is
   * true if its wrong value depends on the order in which the lanes run.
   */
  sourceOfKernel(id: FunctionId): Promise<{ text: string; target: string; ptxas: string | null; isTimed: boolean }>
  /**
   * Whether a kernel differs from its PTX, whatever the timing of its lanes. Once a launch has shown a difference,
   * later calls try only that launch, which makes reducing a kernel fast.
   */
  stillDiffers(id: FunctionId): Promise<boolean>
  /** Reads a range of the dump's global memory, as listed in a reproducer's `data`. */
  dumpedMemory(input: number, piece: MemorySpan): Promise<Uint8Array>
  /** Gives a zip of the crash's reproducer or, with `differing`, of the reproducer for that miscompiled kernel. */
  zippedReproducer(include: Inclusions, differing?: FunctionId): Promise<{ zip: Uint8Array; contents: string[] }>
}

export function reproducerApi(session: Session, inspected: () => Promise<Report>): ReproducerApi {
  async function reproducer(include: Inclusions): Promise<ReproducerFiles> {
    const [{ planReproducer }, { reproducerFiles }, { hidingsIn, withEarlierHiding }] = await Promise.all([
      import('../../analysis/tasks/reproduce/plan'),
      import('../../reports/reproducer/files'),
      import('../cases/hiding'),
    ])
    const [workspace, report] = [await session.workspace(), await inspected()]
    const plan = await planReproducer(workspace, report, include.memory)
    return reproducerFiles(plan, report, withEarlierHiding(include, hidingsIn(workspace.inputs)), identity())
  }

  let scenario: WitnessPlan['scenario'] | undefined
  async function planned(id: FunctionId): Promise<WitnessPlan | null> {
    const { planWitness } = await import('../../analysis/tasks/verify/witness-plan')
    return planWitness(await session.workspace(), id, scenario)
  }

  async function witnessed(id: FunctionId): Promise<WitnessPlan> {
    const plan = await planned(id)
    if (plan) return plan
    const { label } = (await session.workspace()).catalog.function(id).module
    throw new InputError('mismatch', `${label}: no reproducer can be made from a listing; give its cubin`)
  }

  async function witnessReproducer(id: FunctionId, include: Inclusions): Promise<ReproducerFiles> {
    const [{ witnessFiles }, { hidingsIn, withEarlierHiding }] = await Promise.all([
      import('../../reports/reproducer/witness-files'),
      import('../cases/hiding'),
    ])
    const workspace = await session.workspace()
    return witnessFiles(
      workspace,
      await witnessed(id),
      withEarlierHiding(include, hidingsIn(workspace.inputs)),
      identity(),
    )
  }

  async function dumpedMemory(input: number, [address, size]: MemorySpan): Promise<Uint8Array> {
    return (await session.workspace()).inputs[input]!.dump!.globalMemory().read(BigInt(address), size)
  }

  return {
    reproducer,
    dumpedMemory,
    witnessReproducer,
    async stillDiffers(id) {
      const plan = await planned(id)
      scenario ??= plan?.scenario
      return plan !== null && !plan.isTimed
    },
    async sourceOfKernel(id) {
      const { source, cubin, isTimed } = await witnessed(id)
      const own = source.module.target ?? ''
      return {
        text: source.text,
        target: own.startsWith(`sm_${cubin.arch}`) ? own : `sm_${cubin.arch}`,
        ptxas: cubin.ptxas(),
        isTimed,
      }
    },
    async zippedReproducer(include, differing) {
      const { files, data, input, contents } = await (differing
        ? witnessReproducer(differing, include)
        : reproducer(include))
      if (data.reduce((sum, [, size]) => sum + size, 0) > LARGEST_ZIPPED)
        throw new InputError(
          'unsupported',
          'its memory is too large for a download; use "faultline reproduce --include memory"',
        )
      const pieces = await Promise.all(data.map((piece) => dumpedMemory(input, piece)))
      const all = [...files, ...(pieces.length > 0 ? [{ name: 'memory.bin', bytes: Buffer.concat(pieces) }] : [])]
      const { zipSync } = await import('fflate')
      // A fixed timestamp makes the zip deterministic, so that the same reproducer may be saved over an earlier copy.
      const entries = Object.fromEntries(all.map(({ name, bytes }) => [name, bytes]))
      return { zip: zipSync(entries, { mtime: new Date(2000, 0, 1) }), contents }
    },
  }
}
