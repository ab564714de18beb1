import { baseName } from '../../analysis/model/format'
import { remember } from '../../parsers/lazy'
import { withoutFolders, withoutPaths } from './path-shapes'
import { anyOf, literal, type Secrets, STAND_IN } from './patterns'

const SEPARATORS = /[/\\]+/
const LEADS_OUTSIDE = /^(?:[/\\~]|\.\.|[A-Za-z]:)/
const ENDS_NAME = String.raw`(?![\p{L}\p{M}\p{N}_])`

export interface Folders extends Secrets {
  /** What a path is called in what is shared. */
  nameOf(path: string): string
}

/**
 * Gives a folder and its first two parts, which usually name the owner. A folder of one part, such as `/tmp`, names
 * nobody.
 */
function tellingFolders(folder: string): string[] {
  const start = /^(?:[A-Za-z]:)?(?:[/\\]+[^/\\]+){2}/.exec(folder)?.[0]
  const named = folder.split(SEPARATORS).filter((part) => /[^.]{2}/.test(part) && !/^[A-Za-z]:$/.test(part))
  return named.length > 1 ? [folder, ...(start ? [start] : [])] : []
}

/** JSON doubles a backslash, and programs on Windows spell one path with either separator. */
const withAnySeparators = (folder: string): string => literal(folder).replace(/(?:\/|\\\\)+/g, String.raw`[/\\]{1,2}`)

/** `paths` are the paths of files. With `keepsRelative`, those that lead into the working folder stay. */
export function folderSecrets(paths: readonly string[], home: string, keepsRelative: boolean): Folders {
  const isSpared = (path: string): boolean => keepsRelative && !LEADS_OUTSIDE.test(path)
  const namesakes = new Map<string, string[]>()
  const names = new Map<string, string>()

  /** Files of one name in different folders are numbered, so that the lines of one are not taken for the other's. */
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
  // A known folder is found whatever characters it has. It becomes `/PATH`, so that the rest still has the shape of a
  // path.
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
