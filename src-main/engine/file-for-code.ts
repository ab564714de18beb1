import { join } from 'node:path'
import { sha256 } from '../cases/machine'
import { stampOf } from '../files/stamp'
import type { Session } from './session'

/**
 * Names a file in the scratch folder for results about the open code. The file outlasts a cancel, a reload, and any
 * change of the inputs that leaves their code as it is.
 */
export async function fileForCode(session: Session, kind: string): Promise<string> {
  const { inputs } = await session.workspace()
  const withCode = inputs.filter(({ cubins, listing, ptx }) => cubins ?? listing ?? ptx)
  const files = session.openFiles().filter((file) => withCode.some(({ name }) => name === file.name))
  const key = sha256(JSON.stringify(files.map(({ name, path }) => [name, path, stampOf(path)])))
  return join(session.settings.scratchFolder, `${kind}-${key}`)
}
