import { STAND_IN } from './patterns'

// Finds paths in free text by their shape. A folder's name can be in any alphabet and hold nearly any character, so the
// only part of a path that is kept is a last part that is plainly a file's name.

const EXTENSIONS = `cuh? c cc [ch]pp [ch]xx h hh inl inc ipp mu py pyx ipynb rs jl go f90 sh cmake ptx sass cubin fatbin ll mlir
  tt[g]?ir so(?:\\.\\d+)* a o dll exe whl nvcudmp mudmp core faultline log txt out err md html xml jsonl? csv ya?ml toml
  sarif zip tar tgz gz xz zst`
const FILE_NAME = new RegExp(
  String.raw`^.*?\.(?:${EXTENSIONS.split(/\s+/).join('|')})(?=$|[:,;()\]}'+!?]|\.(?![^\s\p{P}])|[^\0-\x7f\p{L}\p{N}])`,
  'u',
)

const NAME_CHARACTER = String.raw`[^\s/\\"\x60<>|*\0]`
const NAME = new RegExp(`${NAME_CHARACTER}*`, 'uy')
const SEPARATORS = /[/\\]+/y
/** Matches a run of characters that can be in a name. The group captures the separator after it, if there is one. */
const RUN = new RegExp(String.raw`${NAME_CHARACTER}*([/\\])|${NAME_CHARACTER}+`, 'gu')
/** Matches the remaining words of a folder's name that contains spaces, such as "Program Files (x86)". */
const MORE_WORDS = new RegExp(String.raw`(?: (?!-\S)${NAME_CHARACTER}+){1,4}(?=[/\\])`, 'uy')
/** If no separator follows, a space counts as part of a name only before a capital letter, as in a person's name. */
const CAPITALISED_WORDS = /(?: \p{Lu}[\p{L}\p{M}\d_-]*){1,3}/uy

const OPENING = String.raw`[=:,;([{'@]|[^\0-\x7f\p{L}\p{M}\p{N}]`
/** Matches the text before a path's first separator, if the path has a root. The group captures the root. */
const ROOT = new RegExp(
  String.raw`(?:^|${OPENING})(?:-(?:[A-Z]|i[a-z]+))?((?:[a-z][a-z\d+]+|[A-Za-z]):(?=[/\\]$)|~[^\s=:]*|\.\.?|\$\w+|\$\{\w+\}|%\w+%|)[/\\]$`,
  'u',
)
/** Matches what can come directly before a relative path, such as `-I` or `--out=`. */
const LEAD = new RegExp(String.raw`^(?:-[IL]|--?[\w-]+=|.*(?:[:,;([{']|[^\0-\x7f\p{L}\p{M}\p{N}\p{S}]))?`, 'u')

/** Matches a folder such as `rank3`, which is kept because it distinguishes files of one name and identifies nobody. */
const NUMBERED = /^(?:(?:rank|node|gpu|worker)[-_]?\d{1,6}|\d{1,3})$/i

export function withoutFolders(folders: readonly string[], name: string): string {
  const last = folders.at(-1) ?? ''
  return NUMBERED.test(last) ? `${last}/${name}` : name
}

function matchAt(pattern: RegExp, text: string, at: number): string {
  pattern.lastIndex = at
  return pattern.exec(text)?.[0] ?? ''
}

interface Parts {
  folders: string[]
  /** The last part, whether it names a file or not. */
  last: string
  isFile: boolean
  end: number
}

/**
 * Splits a path inside `text` into its folders and its last name, and finds where it ends. `from` is the index of its
 * first slash or backslash.
 */
function readParts(text: string, from: number, hasRoot: boolean): Parts {
  const folders: string[] = []
  for (let at = from; ; at += folders.at(-1)!.length) {
    at += matchAt(SEPARATORS, text, at).length
    const name = matchAt(NAME, text, at)
    const goesOn = name !== '' && matchAt(SEPARATORS, text, at + name.length) !== ''
    const file = FILE_NAME.exec(name)?.[0]
    // In a list of paths, the next one follows a file's name after a colon or a comma.
    if (file && (!goesOn || /[:,;]/.test(name.slice(file.length))))
      return { folders, last: file, isFile: true, end: at + file.length }
    const words = hasRoot && !goesOn && /[^.,;:!?]$/.test(name) ? matchAt(MORE_WORDS, text, at + name.length) : ''
    const startsOtherPath = ROOT.test(`${words.slice(words.lastIndexOf(' ') + 1)}/`)
    if (goesOn || !startsOtherPath) folders.push(name + words)
    else {
      const bare = name.replace(/:\d.*|[.,;:!?')\]}]+$/, '')
      const last = hasRoot && name !== '' && bare === name ? name + restOfName(text, at + name.length) : bare
      return { folders, last, isFile: false, end: at + last.length }
    }
  }
}

/**
 * Gives the further words of a path's last part: up to a closing quote that is near, or else while they are
 * capitalised.
 */
function restOfName(text: string, at: number): string {
  return matchAt(/(?: [^\s"'`]+){1,4}(?=["'`](?!\w))/uy, text, at) || matchAt(CAPITALISED_WORDS, text, at)
}

/** Distinguishes a path such as `build/release/app` from "and/or", a date, a printf format and an escaped `\n`. */
function isRelativePath(whole: string, { folders, isFile }: Parts): boolean {
  const named = whole.split('/').filter((part) => /\p{L}/u.test(part))
  return isFile || (folders.length > 0 && named.length > 1 && !whole.includes('%'))
}

/** Distinguishes a path such as `/scratch` from the end of a comment or a tag, and from a backslash escape. */
function isRootedPath(text: string, start: number, root: string, { folders, last, isFile }: Parts): boolean {
  const opening = text.slice(start + root.length, start + root.length + 2)
  if (root === '' && opening.startsWith('\\')) return isFile || (opening === '\\\\' && folders.length > 0)
  if (folders.length > 0 || isFile) return true
  return root === '' ? opening !== '//' && /^\p{L}/u.test(last) && !/[<*>|"`]/.test(text[start - 1] ?? '') : last !== ''
}

/**
 * Matches a server's route, such as `/api/v1/completions` or `/v1/chat/completions`. Users' folders do not start like
 * that, so it is kept.
 */
const ROUTE = /^\/(?:api|v\d{1,2})(?:\/[a-z\d_{}:-]+)+\/?(?:\?.*)?$/

/**
 * Replaces each path with its file name, or with a placeholder if it names no file. Web addresses and server routes are
 * kept.
 */
export function withoutPaths(text: string): string {
  if (!/[/\\]/.test(text)) return text
  let [result, done] = ['', 0]
  const candidates = new RegExp(RUN)
  for (let found; (found = candidates.exec(text));) {
    if (!found[1]) continue
    const before = found[0].slice(0, -1)
    const separator = found.index + before.length
    const root = ROOT.exec(before.slice(-256) + text[separator])?.[1]
    const lead = root === undefined ? LEAD.exec(before)![0] : before.slice(0, before.length - root.length)
    const start = found.index + lead.length
    const parts = readParts(text, separator, root !== undefined)
    const isWeb = /https?:$/.test(before.slice(-6))
    const isPath =
      root === undefined
        ? /^-[IL]$/.test(lead) || isRelativePath(text.slice(start, parts.end), parts)
        : isRootedPath(text, start, root, parts)
    const end = isWeb ? separator + matchAt(/\S*/y, text, separator).length : parts.end
    if (isPath && !isWeb && !ROUTE.test(text.slice(start, end))) {
      const folders = [before.slice(lead.length), ...parts.folders]
      result += text.slice(done, start) + (parts.isFile ? withoutFolders(folders, parts.last) : STAND_IN.path)
      done = end
    }
    candidates.lastIndex = Math.max(separator + 1, end)
  }
  return result + text.slice(done)
}
