import { listKernels, verifyKernels } from '../../../analysis/tasks/verify/verify-worker'
import { EVERYTHING } from '../../../analysis/workspace/code/selection'
import { fixturePath } from '../../helpers/fixtures'
import { workspaceOf } from '../../helpers/workspace'

export const miscompile = (name) => fixturePath(`miscompiles/${name}`)

/** Verifies the first kernel in some inputs, which are given as `workspaceOf` takes them. */
export async function verdictOn(...inputs) {
  const workspace = await workspaceOf(inputs)
  const { kernels } = listKernels(workspace, '0', EVERYTHING)
  return (await verifyKernels(workspace, [kernels[0].id])).verdicts[0]
}
