import type { AuditJob, OpenedInputs } from '../../analysis/tasks/audit/audit-report'
import type { Damage } from '../../analysis/tasks/audit/audit-worker'
import type { InputFile } from '../engine/session'
import type { Heap } from '../engine/thread'
import { foundFile, isFolder, walkFolders } from '../files/walk-folder'
import type { Invocation } from './command'
import { EnginePool, jobCount } from './engine-pool'
import { selectionOf } from './selection-options'
import { type Engines, openRequest, withEngines } from './with-engine'

/** Every worker holds each file of a group open. */
const FILES_PER_GROUP = 512

/**
 * Runs a job over the files and folders that a command names. `unusable` is the first of those that could not be used.
 */
export function withPool<Report>(
  invocation: Invocation,
  run: (job: AuditJob & { pool: EnginePool }) => Promise<{ report: Report; damage: Damage[] }>,
  heap?: Heap,
): Promise<{ report: Report; unusable: Damage | undefined }> {
  const [selection, jobs, paths] = [selectionOf(invocation), jobCount(invocation, heap), invocation.operands]
  const folders = paths.filter(isFolder)
  const named = paths.filter((path) => !folders.includes(path))

  async function work(engines: Engines): Promise<{ report: Report; unusable: Damage | undefined }> {
    const pool = new EnginePool(engines, jobs)
    const { files } = await openRequest(invocation, engines.scratchFolder, named)
    const unreadable: Damage[] = []
    const found = walkFolders(folders, (input, { message }) => unreadable.push({ input, message }))
    async function* groups(): AsyncGenerator<OpenedInputs> {
      for (const group of inGroups(files, found)) {
        const opened = await pool.open(group)
        yield { ...opened, damage: [...unreadable.splice(0), ...opened.damage] }
      }
    }
    const { report, damage } = await run({ pool, groups: groups(), selection, paths, progress: engines.progress })
    // What is in an archive that was named counts as named too.
    const isNamed = ({ input }: Damage): boolean =>
      folders.includes(input) || files.some(({ path, name = path }) => `${input}/`.startsWith(`${name}/`))
    return { report, unusable: damage.find(isNamed) }
  }
  return withEngines(invocation, work, heap)
}

/**
 * Splits the files into groups. The named files stay together, and so do those of one stem, such as `add.cubin` and
 * `add.ptx`.
 */
function* inGroups(named: InputFile[], found: Iterable<string>): Generator<InputFile[]> {
  const stemOf = (path: string): string => path.replace(/\.\w+$/, '')
  let group = [...named]
  for (const path of found) {
    if (group.length >= FILES_PER_GROUP && stemOf(path) !== stemOf(group.at(-1)!.path)) {
      yield group
      group = []
    }
    group.push(foundFile(path))
  }
  yield group
}
