import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { dirname, sep } from 'node:path'
import type { Progress } from '../../analysis/workspace/workspace'
import { isDebianPackage, isTar, isZip } from '../../parsers/archive/containers'
import type { ByteSource } from '../../parsers/bytes/byte-source'
import { InputError, unlessDamaged } from '../../parsers/errors'
import { requireWithin } from '../../parsers/limits'
import { isCase } from '../../reports/case/recognise'
import type { Spent, Unpacked } from './archives/unpack-archive'
import { compressionOf } from './compression'
import type { FileSource } from './file-source'
import { openInputFile, scratchPathFor } from './open-input-file'
import { describeScratchError } from './system-error'

/**
 * An opened file, or the error that refused it. `archive` names the archive, or the folder inside one, that the user
 * asked for. `isReplaced` is set if a later member of the archive has the same name, unless the path asked for the
 * older one.
 */
export type Opened = {
  name: string
  archive: string | null
  isReplaced?: boolean
  /** For a file from an archive, maps the name of each of that archive's members to its unpacked path. */
  siblings?: ReadonlyMap<string, string>
} & ({ source: FileSource } | { error: InputError })

interface Search {
  scratchFolder: string
  progress: (update: Progress) => void
  spent: Spent
  /** The file or folder that a path into an archive names. */
  only: string | null
}

/**
 * Whether a file is an archive. One that is still compressed here is a tarball, since `openInputFile` unpacks all
 * others.
 */
const holdsFiles = (source: ByteSource): boolean =>
  (isZip(source) && !isCase(source)) || isTar(source) || isDebianPackage(source) || Boolean(compressionOf(source))

const isWithin = (path: string, folder: string): boolean => `${path}/`.startsWith(`${folder}/`)

/**
 * Opens a file or, for an archive, each file in it in turn. The caller closes them.
 * A member is named as if the archive were a folder, and such a name serves as a path too.
 */
export async function* openMembers(
  { path, name = path }: { path: string; name?: string },
  scratchFolder: string,
  progress: (update: Progress) => void,
): AsyncGenerator<Opened> {
  const search: Search = { scratchFolder, progress, spent: { members: 0, bytes: 0 }, only: null }
  const holder = fileOnTheWay(path)
  if (holder === null) return yield* visit(path, name, [], search)
  const only = holder + path.slice(holder.length).replaceAll(sep, '/').replace(/\/+$/, '')
  let isFound = false
  for await (const opened of visit(holder, holder, [], { ...search, only }))
    if ('error' in opened || isWithin(opened.name, only)) {
      isFound = true
      yield isWithin(opened.name, only) ? { ...opened, archive: opened.name === only ? null : only } : opened
    } else opened.source.close()
  const error = new InputError('unreadable', `${name}: ${holder} holds no such file; check its path`)
  if (!isFound) yield { name, archive: null, error }
}

/** Finds the file, such as an archive, that a path treats as a folder. */
function fileOnTheWay(path: string): string | null {
  let known = path
  while (!existsSync(known) && dirname(known) !== known) known = dirname(known)
  return known !== path && statSync(known, { throwIfNoEntry: false })?.isFile() ? known : null
}

async function* visit(path: string, name: string, archives: string[], search: Search): AsyncGenerator<Opened> {
  const archive = archives[0] ?? null
  let found: FileSource | Unpacked
  try {
    found = await openOrUnpack(path, name, archives.length, search)
  } catch (error) {
    if (!(error instanceof InputError)) throw error
    return yield { name, archive, error }
  }
  if (!('members' in found)) return yield { name, archive, source: found }

  const { members, rest } = found
  const siblings = new Map(
    members.flatMap((each) => ('path' in each && !each.isOlder ? [[`${name}/${each.name}`, each.path]] : [])),
  )
  for (const member of members) {
    const whole = `${name}/${member.name}`
    const isReplaced = member.isOlder && !(search.only !== null && isWithin(search.only, whole))
    if ('path' in member)
      for await (const opened of visit(member.path, whole, [...archives, name], search))
        yield { siblings, ...opened, ...(isReplaced && { isReplaced }) }
    else {
      const error = new InputError(member.refusal.code, member.refusal.message).about(whole)
      yield { name: whole, archive: archive ?? name, isReplaced, error }
    }
  }
  if (rest) yield { name, archive: archive ?? name, error: new InputError(rest.code, rest.message).about(name) }
}

async function openOrUnpack(path: string, name: string, depth: number, search: Search): Promise<FileSource | Unpacked> {
  const source = await openInputFile(path, name, search.scratchFolder, search.progress)
  let isKeptOpen = false
  try {
    isKeptOpen = unlessDamaged(
      () => {
        if (!holdsFiles(source)) return true
        requireWithin('archiveDepth', depth + 1, 'unpack the outer ones yourself')
        return false
      },
      (error) => {
        throw error.about(name)
      },
    )
    return isKeptOpen ? source : await unpackOnce(source, name, search)
  } finally {
    if (!isKeptOpen) source.close()
  }
}

/**
 * Unpacks an archive and caches its list of members, since the same inputs are opened again whenever one is added or a
 * worker is replaced.
 */
async function unpackOnce(source: FileSource, name: string, { only, spent, ...search }: Search): Promise<Unpacked> {
  const folder = `${scratchPathFor(source.path, search.scratchFolder, only ?? '')}.members`
  const list = `${folder}.json`
  if (existsSync(list)) return JSON.parse(readFileSync(list, 'utf8')) as Unpacked
  const { unpackArchive } = await import('./archives/unpack-archive')
  const unpacked = await unpackArchive(source, {
    folder,
    spent,
    isWanted: (member) => only === null || isWithin(`${name}/${member}`, only) || isWithin(only, `${name}/${member}`),
    report: (done) => search.progress({ task: `Unpacking ${name}`, done, total: source.size }),
  })
  try {
    if (!unpacked.rest) writeFileSync(list, JSON.stringify(unpacked))
  } catch (error) {
    throw describeScratchError(error)
  }
  return unpacked
}
