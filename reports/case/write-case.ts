import { zipSync } from 'fflate'
import { mapStrings } from '../../analysis/model/claims'
import { baseName } from '../../analysis/model/format'
import type { Note } from '../../analysis/model/notes'
import type { Sha256 } from '../../analysis/workspace/code/listing-match'
import { readAll } from '../../parsers/bytes/byte-source'
import { hexOrNull } from '../../parsers/bytes/hex'
import type { Cubin } from '../../parsers/cubin/cubin'
import { InputError } from '../../parsers/errors'
import { renderJson } from '../formats/plain-text'
import { createRedactor, type Identity, type Inclusions, type Redactor, withhold } from '../redaction'
import type { CaseParts } from './collect-parts'
import { CASE_VERSION, type Entry, LARGEST_CASE, LARGEST_JSON, type Manifest } from './format'
import { MANIFEST } from './recognise'
import { storeFunction, storeInstructions } from './stored-code'

/** Line tables and debug strings, the compiler's command line, and the text of asserts. */
const SECTIONS_WITH_PATHS = /debug|^\.note\.|^\.nv\.global\.init/

const KEEP_NAMES: Redactor = { data: (value) => value, mask: (text) => text }

export interface CaseContents {
  parts: CaseParts
  notes: Note[]
  subject: string
  include: Inclusions
  identity: Identity
  /** Faultline's. */
  version: string
}

function maskedCubin({ source, elf }: Cubin, redactor: Redactor): Uint8Array {
  const bytes = new Uint8Array(readAll(source))
  if (redactor === KEEP_NAMES) return bytes
  for (const section of elf.sections) {
    if (!SECTIONS_WITH_PATHS.test(elf.nameOf(section))) continue
    // One character for each byte, so that the two can be compared by index.
    const text = new TextDecoder('utf-16le').decode(Uint16Array.from(elf.bytes(section)))
    const masked = redactor.mask(text)
    for (let at = 0; at < text.length; at++)
      if (masked[at] !== text[at]) bytes[section.offset + at] = masked.charCodeAt(at)
  }
  return bytes
}

export function writeCase(
  { parts, notes, subject, include, identity, version }: CaseContents,
  sha256: Sha256,
): Uint8Array {
  // Both are made anew from the notes when the case is opened.
  const { notes: _notes, diffs: _diffs, ...report } = withhold(parts.report, include)
  const redactor = include.names ? KEEP_NAMES : createRedactor(identity, [report, notes])
  // Frames must name their files as the cubins' line tables do.
  const redacted = <T>(value: T): T =>
    mapStrings(value, (text, field) =>
      field === 'file' ? redactor.mask(text) : redactor.data({ [field]: text })[field]!,
    )

  const files: Record<string, Uint8Array> = {}
  function add(path: string, contents: Uint8Array | string): Entry {
    const bytes = typeof contents === 'string' ? new TextEncoder().encode(contents) : contents
    if (bytes.length > (path.endsWith('.json') ? LARGEST_JSON : LARGEST_CASE))
      throw new InputError(
        'unsupported',
        `its ${path} would have ${bytes.length} bytes, too many for a case; export a report instead`,
      )
    files[path] = bytes
    return { path, sha256: sha256(bytes) }
  }
  const manifest: Manifest = {
    format: 'faultline-case',
    version: CASE_VERSION,
    writtenBy: `Faultline ${version}`,
    subject,
    includes: { ...include },
    report: add('report.json', renderJson(redacted(report))),
    notes: add('notes.json', renderJson(redacted(notes))),
    dump: parts.dump && add('threads.nvcudmp', parts.dump),
    cubins: parts.cubins.map(({ module, cubin, listing, ptx }, nth) => ({
      label: redactor.data(module.embedded?.label ?? baseName(module.label)),
      arch: cubin.arch,
      handle: hexOrNull(module.embedded?.handle),
      cubin: add(`code/${nth}.cubin`, maskedCubin(cubin, redactor)),
      listing: add(
        `code/${nth}.json`,
        JSON.stringify(listing.map((fn) => ({ ...fn, instructions: storeInstructions(fn.instructions) }))),
      ),
      ptx: ptx === null ? null : add(`code/${nth}.ptx`, redactor.mask(ptx)),
    })),
    listing:
      parts.listed.length > 0
        ? add(
            'code/listing.json',
            JSON.stringify(parts.listed.map(storeFunction).map((fn) => ({ ...fn, frames: redacted(fn.frames) }))),
          )
        : null,
  }
  return zipSync({ [MANIFEST]: new TextEncoder().encode(renderJson(manifest)), ...files })
}
