import { anyOf, ANY_STAND_IN, type Secrets, STAND_IN } from './patterns'

const HOST_NAME = String.raw`[\p{L}\p{M}\d_.-]`
const LETTER_OR_DIGIT = String.raw`[\p{L}\d]`

/** These find a host's name in the file name of a dump, in a system log, and in the prefix of a line. */
const PLACES = [
  String.raw`(?<=\bcore_\d+_)${HOST_NAME}+?(?=_\d+\.nvcudmp)`,
  String.raw`(?<=\bgpu-)${HOST_NAME}+?(?=-\d+\.nvcudmp)`,
  String.raw`(?<=\b\d\d:\d\d:\d\d\S{0,16} )${HOST_NAME}+(?= kernel:)`,
  String.raw`(?<=\bhost=)${HOST_NAME}*${LETTER_OR_DIGIT}`,
].map((pattern) => new RegExp(pattern, 'gu'))

/** Hides host names. The inputs may come from another machine, so names are also collected from `texts`. */
export function hostSecrets(texts: readonly string[], host: string, user: string): Secrets {
  const named = [host, ...texts.flatMap((text) => PLACES.flatMap((place) => text.match(place) ?? []))]
  const hosts = named.flatMap((name) => [name, name.split('.')[0]!]).filter((name) => name && !ANY_STAND_IN.test(name))
  // A host whose name is a plain word is removed only where it is used as a host.
  const distinct = hosts.filter((name) => name.length > 3 && /[^A-Za-z]/.test(name) && /\p{L}|\..*\./u.test(name))
  const known = new RegExp(String.raw`(?<![A-Za-z\d])${anyOf(distinct)}(?![A-Za-z\d])`, 'gu')
  const asHost = new RegExp(String.raw`(?<![\w.-])${anyOf(hosts)}(?=:\d|:/|:~)|(?<=\S@)${anyOf(hosts)}\b`, 'gu')
  const login = new RegExp(String.raw`(?<!\w)${anyOf(user ? [user] : [])}(?=@${STAND_IN.host})`, 'gu')
  return {
    what: "a host's name",
    known,
    remove: (text) =>
      [...PLACES, known, asHost]
        .reduce((rest, pattern) => rest.replace(pattern, STAND_IN.host), text)
        .replace(login, STAND_IN.user),
  }
}
