import { baseName } from '../../analysis/model/format'
import { remember } from '../../parsers/lazy'
import { withoutFolders, withoutPaths } from './path-shapes'
import { anyOf, literal, type Secrets, STAND_IN } from './patterns'

const SEPARATORS = /[/\\]+/
const LEADS_OUTSIDE = /^(?:[/\\~]|\.\.|[A-Za-z]:)/
const ENDS_NAME = String.raw`(?![\p{L}\p{M}\p{N}_])`

export interface Folders extends Secrets {
  /** Gives the redacted form of a path. */
  nameOf(path: string): string
}

/**
 * Gives a folder's path and that of its first two components, such as `/home/alice`, which usually identify the owner.
 * A path with one component, such as `/tmp`, identifies nobody, and gives nothing.
 */
function tellingFolders(folder: string): string[] {
  const start = /^(?:[A-Za-z]:)?(?:[/\\]+[^/\\]+){2}/.exec(folder)?.[0]
  const named = folder.split(SEPARATORS).filter((part) => /[^.]{2}/.test(part) && !/^[A-Za-z]:$/.test(part))
  return named.length > 1 ? [folder, ...(start ? [start] : [])] : []
}

/**
 * Makes a pattern that matches a folder with any separators. JSON doubles a backslash, and programs on Windows write a
 * path with either separator.
 */
const withAnySeparators = (folder: string): string => literal(folder).replace(/(?:\/|\\\\)+/g, String.raw`[/\\]{1,2}`)

/**
 * Hides the folders of the files in `paths`. With `keepsRelative`, relative paths inside the working folder are kept.
 */
export function folderSecrets(paths: readonly string[], home: string, keepsRelative: boolean): Folders {
  const isSpared = (path: string): boolean => keepsRelative && !LEADS_OUTSIDE.test(path)
  const namesakes = new Map<string, string[]>()
  const names = new Map<string, string>()

  /**
   * Reduces a path to its file name. Files with the same name in different folders are numbered, so that the lines of
   * one are not mistaken for the other's.
   */
  function newName(path: string): string {
    if (isSpared(path) || !SEPARATORS.test(path)) return path
    const name = withoutFolders(path.split(SEPARATORS).slice(0, -1), baseName(path)) || STAND_IN.path
    const others = remember(namesakes, name, () => [])
    const same = others.findIndex((other) => other.endsWith(`/${path}`) || path.endsWith(`/${other}`))
    const number = same < 0 ? others.push(path) : same + 1
    return number === 1 ? name : `${number}/${baseName(name)}`
  }
  const nameOf = (path: string): string => remember(names, path, newName)

  const nested = paths.filter((path) => SEPARATORS.test(path))
  nested.forEach(nameOf)
  const folders = nested.filter((path) => !isSpared(path)).map((path) => path.slice(0, -baseName(path).length - 1))
  const known = new RegExp(anyOf([home, ...folders].flatMap(tellingFolders), withAnySeparators) + ENDS_NAME, 'gu')
  const wholePath = new RegExp(String.raw`(?<![\p{L}\p{N}_/\\])(${anyOf(nested)})(?![\p{L}\p{M}\p{N}_/\\])`, 'u')
  // A known folder is matched exactly, whatever characters it has. It becomes `/PATH`, so that the rest still looks
  // like a path to `withoutPaths`.
  const withoutAny = (text: string): string => withoutPaths(text.replace(known, `/${STAND_IN.path}`))
  return {
    what: 'a folder',
    known,
    nameOf,
    remove: (text) =>
      SEPARATORS.test(text)
        ? text
            .split(wholePath)
            .map((piece, nth) => (nth % 2 === 1 ? nameOf(piece) : withoutAny(piece)))
            .join('')
        : text,
  }
}
