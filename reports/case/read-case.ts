import { unzipSync } from 'fflate'
import { z } from 'zod'
import * as Format from './format'
import type { Sha256 } from '../../analysis/workspace/code/listing-match'
import type { EmbeddedCubin, Input } from '../../analysis/workspace/inputs/input'
import { readInput } from '../../analysis/workspace/inputs/read-input'
import { type ByteSource, memorySource, readAll } from '../../parsers/bytes/byte-source'
import { CudaDump } from '../../parsers/cuda-core/dump'
import { InputError, unlessDamaged } from '../../parsers/errors'
import { lazy } from '../../parsers/lazy'
import { noteSchema } from '../schema/notes'
import { reportSchema } from '../schema/report'
import { withLeftOutApart } from './left-out'
import { CASE_FORMAT, MANIFEST } from './recognise'
import { restoreFunction, restoreInstructions } from './stored-code'

const damaged = (why: string): InputError => new InputError('damaged', `a damaged case: ${why}; copy or save it again`)

/** A case's entries, unpacked in memory and one at a time. Their names are never used as paths. */
class Archive {
  private readonly bytes: Uint8Array
  private unpacked = 0

  constructor(
    source: ByteSource,
    private readonly sha256: Sha256,
  ) {
    if (source.size > Format.LARGEST_CASE) throw damaged(`it has ${source.size} bytes, more than any case`)
    this.bytes = readAll(source)
  }

  read(path: string, largest = Format.LARGEST_CASE): Uint8Array {
    let isFound = false
    const filter = ({ name, size, originalSize }: { name: string; size: number; originalSize: number }): boolean => {
      if (isFound || name !== path) return false
      const claimed = Math.max(size, originalSize)
      this.unpacked += claimed
      if (claimed > largest || this.unpacked > Format.LARGEST_UNPACKED)
        throw damaged(`${path} claims ${claimed} bytes, more than a case may hold`)
      return (isFound = true)
    }
    try {
      const [contents] = Object.values(unzipSync(this.bytes, { filter }))
      if (contents) return contents
    } catch (error) {
      throw error instanceof InputError ? error : damaged('it is cut off, or its zip data is broken')
    }
    throw damaged(`it lacks ${path}`)
  }

  entry({ path, sha256 }: Format.Entry, largest?: number): Uint8Array {
    const contents = this.read(path, largest)
    if (this.sha256(contents) !== sha256) throw damaged(`${path} does not have the hash that the manifest gives`)
    return contents
  }

  json<T>(entry: Format.Entry, schema: z.ZodType<T>): T {
    return parsed(entry.path, this.entry(entry, Format.LARGEST_JSON), schema)
  }
}

function parsed<T>(path: string, bytes: Uint8Array, schema: z.ZodType<T>): T {
  let value: unknown
  try {
    value = JSON.parse(new TextDecoder().decode(bytes))
  } catch {
    throw damaged(`${path} is not JSON`)
  }
  const { data, error } = schema.safeParse(value)
  if (error) throw damaged(`${path} has a wrong value at ${error.issues[0]!.path.join('.') || 'its top'}`)
  return data
}

function readManifest(archive: Archive): Format.Manifest {
  const bytes = archive.read(MANIFEST, Format.LARGEST_JSON)
  const { version, writtenBy = 'a newer Faultline' } = parsed(MANIFEST, bytes, Format.versionSchema)
  if (version > Format.CASE_VERSION)
    throw new InputError(
      'unsupported',
      `a case of version ${version}, saved by ${writtenBy}; this Faultline reads version ${Format.CASE_VERSION}, so update it`,
    )
  return parsed(MANIFEST, bytes, Format.manifestSchema)
}

function embeddedCubin(archive: Archive, stored: Format.Manifest['cubins'][number]): EmbeddedCubin {
  const { label, arch, handle, ptx } = stored
  const listing = lazy(() => archive.json(stored.listing, Format.cubinListingSchema))
  return {
    label,
    arch,
    handle: handle === null ? undefined : BigInt(handle.replace('-', '')),
    ptx: ptx
      ? [{ label: `PTX of ${label}`, arch, text: lazy(() => new TextDecoder().decode(archive.entry(ptx))) }]
      : [],
    open: lazy(() => memorySource(archive.entry(stored.cubin))),
    savedInstructions(index) {
      const fn = listing().find((each) => each.index === index)
      return fn ? restoreInstructions(fn.instructions) : null
    },
  }
}

/**
 * Opens a log that is stored in a case. Redaction may have made it unrecognisable, but its text is still worth showing.
 */
function keptLog(name: string, logText: ByteSource): Input {
  const log = unlessDamaged(
    () => readInput(name, logText).log,
    () => undefined,
  )
  return { name, formats: ['log'], size: logText.size, logText, log }
}

export function readCase(name: string, source: ByteSource, sha256: Sha256): Input & Required<Pick<Input, 'savedCase'>> {
  return unlessDamaged(
    () => {
      const archive = new Archive(source, sha256)
      const { subject, includes, hiding, report, notes, dump, cubins, listing, logs } = readManifest(archive)
      return {
        name,
        formats: [CASE_FORMAT],
        size: source.size,
        savedCase: {
          subject,
          includes,
          hiding,
          report: withLeftOutApart(archive.json(report, reportSchema)),
          notes: archive.json(notes, z.array(noteSchema)),
          logs: logs.map((log) => keptLog(log.name, memorySource(archive.entry(log.text)))),
        },
        cubins: cubins.map((stored) => embeddedCubin(archive, stored)),
        ...(dump && { dump: new CudaDump(memorySource(archive.entry(dump))) }),
        ...(listing && { listing: archive.json(listing, Format.listingSchema).map(restoreFunction) }),
      }
    },
    (error) => {
      throw error.about(name)
    },
  )
}
