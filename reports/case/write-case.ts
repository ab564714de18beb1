import { type Zippable, zipSync } from 'fflate'
import { baseName } from '../../analysis/model/format'
import type { Note } from '../../analysis/model/notes'
import type { Sha256 } from '../../analysis/workspace/code/listing-match'
import type { Hiding } from '../../analysis/workspace/inputs/input'
import { hexOrNull } from '../../parsers/bytes/hex'
import { InputError } from '../../parsers/errors'
import type { PtxDeclaration } from '../../parsers/ptx/declarations'
import { cutCubin } from '../cubin/cut-cubin'
import { ownTextOfPtx, writePtx } from '../cubin/cut-ptx'
import { renderJson } from '../formats/plain-text'
import { withhold } from '../privacy/withhold'
import { type Identity, type Inclusions, Redactor } from '../redaction'
import type { CaseParts } from './collect-parts'
import { CASE_VERSION, type Entry, LARGEST_CASE, LARGEST_JSON, type Manifest } from './format'
import { MANIFEST } from './recognise'
import { reduceDump } from './reduce-dump'
import { storeFunction, storeInstructions } from './stored-code'

/**
 * Larger entries are compressed lightly. A library's cubin can have 100 MB, and would take a minute to compress well.
 */
const LARGEST_PACKED_HARD = 16 << 20
const THREADS = 'threads.nvcudmp'

export interface CaseContents {
  parts: CaseParts
  notes: Note[]
  subject: string
  include: Inclusions
  identity: Identity
  /** The version of Faultline. */
  version: string
}

export function writeCase(
  { parts, notes, subject, include, identity, version }: CaseContents,
  sha256: Sha256,
  /** Takes the names of the case's functions, and returns what the manifest should say about hiding. */
  recordHiding: (functions: string[]) => Hiding | null,
): Uint8Array {
  // The notes and diffs are left out of report.json, because they are rebuilt from notes.json when the case is opened.
  const { notes: _notes, diffs: _diffs, ...report } = withhold(parts.report, include)
  const listed = parts.listed.map(storeFunction)
  const redactor = new Redactor(include, identity, { ...report, notes, listed, logs: parts.logs }, parts.otherNames)

  const files: Zippable = {}
  function add(path: string, contents: Uint8Array | string): Entry {
    const bytes = typeof contents === 'string' ? new TextEncoder().encode(contents) : contents
    if (bytes.length > (path.endsWith('.json') ? LARGEST_JSON : LARGEST_CASE))
      throw new InputError(
        'unsupported',
        `its ${path} would have ${bytes.length} bytes, too many for a case; export a report instead`,
      )
    files[path] = [bytes, { level: bytes.length > LARGEST_PACKED_HARD ? 1 : 6 }]
    return { path, sha256: sha256(bytes) }
  }
  const addData = <T>(path: string, data: T, write: (data: T) => string = renderJson): Entry =>
    add(path, redactor.written(path, redactor.data(data), write))
  function addPtx(path: string, declarations: PtxDeclaration[]): Entry {
    const text = writePtx(declarations, redactor)
    redactor.check(path, text, () => ownTextOfPtx(text))
    return add(path, text)
  }

  const { dump } = parts
  const manifest: Manifest = {
    format: 'faultline-case',
    version: CASE_VERSION,
    writtenBy: `Faultline ${version}`,
    subject,
    includes: { names: include.names, memory: include.memory, source: include.source },
    report: addData('report.json', report),
    notes: addData('notes.json', { notes }, (data) => renderJson(data.notes)),
    logs: parts.logs.map(({ name, text }, nth) => ({
      name: redactor.path(name),
      text: addData(`logs/${nth}.txt`, { logs: { text } }, (data) => data.logs.text),
    })),
    dump: dump && add(THREADS, reduceDump(dump.dump, dump.reduction, redactor, THREADS)),
    cubins: parts.cubins.map(({ module, reach, listing, ptx }, nth) => ({
      label: redactor.text(module.embedded?.label ?? baseName(module.label)),
      arch: reach.cubin.arch,
      handle: hexOrNull(module.embedded?.handle),
      cubin: add(`code/${nth}.cubin`, cutCubin(reach, 'as it is', redactor, `code/${nth}.cubin`)),
      listing: addData(
        `code/${nth}.json`,
        { functions: listing.map((fn) => ({ ...fn, instructions: storeInstructions(fn.instructions) })) },
        (data) => JSON.stringify(data.functions),
      ),
      ptx: ptx && addPtx(`code/${nth}.ptx`, ptx),
    })),
    listing: listed.length > 0 ? addData('code/listing.json', { listed }, (data) => JSON.stringify(data.listed)) : null,
  }
  const hiding = recordHiding(redactor.functions)
  const whole = renderJson({ ...manifest, ...(hiding && { hiding }) })
  return zipSync({ [MANIFEST]: new TextEncoder().encode(whole), ...files })
}
