import { useMemo } from 'react'
import { create } from 'zustand'
import { shortName } from '../ui/words'
import { useFindings } from './findings'
import { useFunctions } from './functions'
import { useSession } from './session'

// Names are shortened for display, and keep only as many folders or namespaces as are needed to tell them apart.

const FOLDER_SIGN = /[/\\]/

function shortestTail(path: string, paths: readonly string[]): string {
  const tail = (of: string, parts: number): string => of.split(FOLDER_SIGN).slice(-parts).join('/')
  const name = tail(path, 1)
  const all = paths.filter((other) => other.endsWith(name))
  let parts = 1
  while (
    tail(path, parts).length < path.length &&
    all.some((other) => other !== path && tail(other, parts) === tail(path, parts))
  )
    parts++
  // The middle folders are replaced with `…`, but only if the result still differs from every other path.
  const short = (of: string): string => `${tail(of, parts).split('/')[0]}/…/${tail(of, 1)}`
  const isEnough = parts > 2 && !all.some((other) => other !== path && short(other) === short(path))
  return isEnough ? short(path) : tail(path, parts)
}

/** Returns a function that shortens the name of an input, or of a module, whose name starts with its input's. */
export function useInputName(): (name: string) => string {
  const files = useSession(({ request }) => request.files)
  const layout = useSession((session) => session.layout)
  return useMemo(() => {
    // An archive's members are inputs too, and two archives can have members of one name.
    const all = [...new Set([...files.map(({ name, path }) => name ?? path), ...layout.map(({ name }) => name)])]
    return (name) => {
      const input = all.includes(name) ? name : (all.find((each) => name.startsWith(`${each}, `)) ?? name)
      return shortestTail(input, all) + name.slice(input.length)
    }
  }, [files, layout])
}

export const useHasSeveralBuilds = (): boolean =>
  useSession(({ layout }) => layout.filter(({ modules }) => modules > 0).length > 1)

/** Splits a name such as `a::b::kernel<int>(int)` into `a::b::kernel` and the rest. */
function splitName(name: string): [head: string, rest: string] {
  const plain = name.replaceAll('(anonymous namespace)::', '')
  const end = plain.search(/[<(]|$/)
  return [plain.slice(0, end), plain.slice(end)]
}

/** The unqualified function names that occur in more than one namespace. */
const useShared = create<ReadonlySet<string>>(() => new Set())

function findShared(): void {
  const { findings, policies } = useFindings.getState()
  const listed = [...useFunctions.getState().listed.values()].flatMap(({ functions }) =>
    functions.map(({ name }) => name),
  )
  const names = new Set([...listed, ...[...findings, ...policies].map(({ functionName }) => functionName ?? '')])
  const [seen, shared] = [new Set<string>(), new Set<string>()]
  for (const head of new Set([...names].map((name) => splitName(name)[0]))) {
    const short = shortName(head)
    ;(seen.has(short) ? shared : seen).add(short)
  }
  if ([...shared].join() !== [...useShared.getState()].join()) useShared.setState(shared, true)
}

useFunctions.subscribe((now, before) => now.listed !== before.listed && findShared())
useFindings.subscribe((now, before) => now.findings !== before.findings && findShared())

export function useFunctionName(): (name: string | null) => string {
  const shared = useShared()
  return (name) => {
    const [head, rest] = splitName(name ?? 'unnamed code')
    return (shared.has(shortName(head)) ? head : shortName(head)) + shortName(rest)
  }
}
