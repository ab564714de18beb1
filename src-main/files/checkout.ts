import { type Dirent, existsSync, readdirSync, readFileSync, realpathSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path'
import { mapStrings } from '../../analysis/model/claims'
import { newFrame } from '../../analysis/model/faults'
import type { Frame } from '../../analysis/model/frames'
import type { Report } from '../../analysis/model/report'
import type { Services } from '../../analysis/workspace/workspace'
import { lazy, remember } from '../../parsers/lazy'
import { hasSourceName } from './source-finder'

// SARIF code scanning locates a result by its file's path from the root of the repository, so this file finds that
// path. Line info only has the path on the machine that built the code, and a log often has only the file's name.

/** The search is bounded, since the working folder may be no checkout at all, and of any size. */
const MOST_ENTRIES = 200_000
const NOT_THE_PROJECT = /^(?:\..*|node_modules|site-packages|dist-packages)$/
const INPUT_FIELDS = new Set(['input', 'module'])

const partsOf = (path: string): string[] => path.split(/[/\\]/).filter((part) => !['', '.', '..'].includes(part))

/**
 * Gives the repository that a folder is in, or else the folder. A repository of dotfiles in the home folder does not
 * count.
 */
function checkoutRoot(folder: string): string {
  const isHome = (path: string): boolean => Boolean(process.env.HOME ?? process.env.USERPROFILE) && path === homedir()
  for (let root = folder; dirname(root) !== root && !isHome(root); root = dirname(root))
    if (existsSync(join(root, '.git'))) return root
  return folder
}

function pathFrom(root: string, path: string): string | null {
  const inside = relative(root, path)
  return isAbsolute(inside) || inside.split(sep)[0] === '..' ? null : inside.replaceAll(sep, '/')
}

function entriesIn(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true })
  } catch {
    return []
  }
}

/** Lists the source files by their paths from the root, the shallowest first. */
function sourcesUnder(root: string): string[] {
  const [folders, sources] = [[''], [] as string[]]
  let seen = 0
  for (const folder of folders) {
    const entries = entriesIn(join(root, folder))
    for (const entry of entries)
      if (entry.isDirectory() && !NOT_THE_PROJECT.test(entry.name)) folders.push(`${folder}${entry.name}/`)
      else if (entry.isFile() && hasSourceName(entry.name)) sources.push(folder + entry.name)
    if ((seen += entries.length) > MOST_ENTRIES) break
  }
  return sources
}

function isSameFile(one: string, other: string): boolean {
  try {
    return readFileSync(one).equals(readFileSync(other))
  } catch {
    return false
  }
}

/** Gives the path from `root` of the file that a frame names, or null. A wrong file would be worse than none. */
function sourcePlacer(root: string, findSource: Services['findSource']): (recorded: string) => string | null {
  const sources = lazy(() => sourcesUnder(root))
  return (recorded) => {
    const found = findSource(recorded)?.path
    const inside = found && pathFrom(root, realpathSync(found))
    if (inside && !partsOf(dirname(inside)).some((part) => NOT_THE_PROJECT.test(part))) return inside
    const wanted = partsOf(recorded).reverse()
    const [best, next] = sources()
      .filter((path) => `/${path}`.endsWith(`/${wanted[0]}`))
      .map((path) => {
        const parts = partsOf(path).reverse()
        const differsAt = parts.findIndex((part, nth) => part !== wanted[nth])
        return { path, depth: parts.length, shared: differsAt < 0 ? parts.length : differsAt }
      })
      // A file that was found outside the checkout is a library's, unless it is an installed copy of one here. For a
      // file that was not found, an equal name is not enough if the folders above it differ.
      .filter(({ path, depth, shared }) =>
        found ? isSameFile(found, join(root, path)) : shared >= Math.min(2, depth, wanted.length),
      )
      .sort((a, b) => b.shared - a.shared)
    return best && best.shared !== next?.shared ? best.path : null
  }
}

/**
 * Prepares a report for SARIF, with paths relative to `root`, the checkout that `folder` is in. SARIF shows a stack's
 * first frame, so each stack gets a new first frame: its innermost line inside the checkout. A fault in a toolkit's
 * header then appears at the project's own call.
 */
export function placedInCheckout<T extends Report>(
  report: T,
  folder: string,
  findSource: Services['findSource'] = () => null,
): { report: T; root: string } {
  const root = checkoutRoot(folder)
  const place = sourcePlacer(root, findSource)
  const placed = new Map<string, string | null>()
  function placedFrame(frames: readonly Frame[]): Frame | null {
    for (const { file: recorded, line } of frames) {
      const file = recorded && remember(placed, recorded, () => place(recorded))
      if (file) return { ...frames[0]!, file, line }
    }
    return null
  }
  // The frames that were there all stay, because redaction learns from them which paths and names to leave out.
  const ledBy = (first: Frame | null, frames: Frame[]): Frame[] => (first ? [first, ...frames] : frames)
  // Inputs are named relative to the working folder, so they are renamed relative to `root`. So are modules, whose
  // names start with their input's.
  const names = new Set(report.inputs.map(({ name }) => name))
  const renamed = (name: string): string => (root === folder ? null : pathFrom(root, resolve(folder, name))) ?? name
  const moved = mapStrings(report, (text, field) =>
    INPUT_FIELDS.has(field) || (field === 'name' && names.has(text)) ? renamed(text) : text,
  )
  return {
    root,
    report: {
      ...moved,
      faults: moved.faults.map((fault) => ({ ...fault, frames: ledBy(placedFrame(fault.frames), fault.frames) })),
      // A hang with no line in the checkout gets an empty first frame, so that SARIF locates it in its dump.
      waits: moved.waits.map((wait) => ({
        ...wait,
        frames: ledBy(placedFrame(wait.frames) ?? newFrame({}), wait.frames),
      })),
    },
  }
}
