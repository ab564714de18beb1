import type { WitnessPlan } from '../../analysis/tasks/verify/witness-plan'
import type { Workspace } from '../../analysis/workspace/workspace'
import { codeSentence } from '../contents'
import { namesInCubins } from '../cubin/cut-cubin'
import { neededDeclarations, ownTextOfPtx, writePtx } from '../cubin/cut-ptx'
import { reachOf } from '../cubin/reach'
import { type Identity, type Inclusions, Redactor } from '../redaction'
import { launchFiles, type ReproducerFiles, variablesIn } from './files'

/** Makes the reproducer of a `wrong-value` finding, including the PTX that defines the expected result. */
export async function witnessFiles(
  workspace: Workspace,
  { plan, fn, cubin, source }: WitnessPlan,
  include: Inclusions,
  identity: Identity,
): Promise<ReproducerFiles> {
  const reach = await reachOf(workspace, cubin, [fn], variablesIn(plan.values))
  const declarations = neededDeclarations(source.text, [source.kernel.name])
  const names = namesInCubins([reach], declarations, (name) => workspace.services.demangle(name))
  const redactor = new Redactor(include, identity, workspace.placeOf(fn), names)
  const ptx = writePtx(declarations, redactor)
  redactor.check('kernel.ptx', ptx, () => ownTextOfPtx(ptx))
  return {
    files: [...launchFiles(plan, reach, redactor), { name: 'kernel.ptx', bytes: new TextEncoder().encode(ptx) }],
    data: [],
    input: 0,
    contents: [codeSentence([reach]), 'Its PTX.', 'A launch and its memory, all of which was generated.'],
  }
}
