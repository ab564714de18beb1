import type { ElfFile } from '../elf/elf-file'
import type { SourceFrame } from '../sass/model'
import { type DebugEntry, debugSections, readDebugUnits } from './debug-info'
import type { LineTable } from './line-table'
import { placerFor } from './placement'

export const Tag = { compileUnit: 0x11, inlinedSubroutine: 0x1d, subprogram: 0x2e }
export const Attribute = {
  name: 0x03,
  lineTable: 0x10,
  lowPc: 0x11,
  highPc: 0x12,
  abstractOrigin: 0x31,
  specification: 0x47,
  ranges: 0x55,
  callFile: 0x58,
  callLine: 0x59,
  linkageName: 0x6e,
  mipsLinkageName: 0x2007,
}

/** A range of code that is the inlined body of another function. */
export interface InlinedCall {
  section: number
  start: number
  end: number
  /** The inlined function's name, mangled if it has a mangled name. */
  callee: string | null
  file: string | null
  line: number | null
}

/** Gives an entry's mangled name, or its plain name if it has none. */
export function nameIn({ attributes }: DebugEntry): string | null {
  const name =
    attributes.get(Attribute.linkageName) ?? attributes.get(Attribute.mipsLinkageName) ?? attributes.get(Attribute.name)
  return typeof name === 'string' ? name : null
}

function* allEntries(elf: ElfFile): Generator<DebugEntry> {
  for (const unit of readDebugUnits(debugSections(elf))) yield* unit.entries()
}

/** Outer calls come before those inside them. */
export function readInlinedCalls(elf: ElfFile, lines: LineTable): InlinedCall[] {
  const section = elf.find('.debug_info')
  if (!section) return []
  const place = placerFor(elf, section)
  const names = new Map<number, string>()
  const calls: (Omit<InlinedCall, 'callee'> & { origin: number })[] = []
  let files: readonly (string | null)[] = []
  for (const entry of allEntries(elf)) {
    const { position, tag, attributes } = entry
    const numberOf = (attribute: number): number => Number(attributes.get(attribute) ?? 0)
    if (tag === Tag.compileUnit) files = lines.filesByUnit.get(numberOf(Attribute.lineTable)) ?? []
    const name = tag === Tag.subprogram ? nameIn(entry) : null
    if (name !== null) names.set(position, name)

    const [low, high] = [attributes.get(Attribute.lowPc), attributes.get(Attribute.highPc)]
    if (tag !== Tag.inlinedSubroutine || typeof low !== 'object') continue
    const { section: code, offset: start } = place(low.address, low.position)
    calls.push({
      section: code,
      start,
      end: typeof high === 'object' ? place(high.address, high.position).offset : start + numberOf(Attribute.highPc),
      origin: numberOf(Attribute.abstractOrigin),
      file: files[numberOf(Attribute.callFile)] ?? null,
      line: numberOf(Attribute.callLine) || null,
    })
  }
  return calls.map(({ origin, ...call }) => ({ ...call, callee: names.get(origin) ?? null }))
}

/** An instruction's own frame, then a frame for each call that it was inlined at. */
export function withInlinedCalls(
  own: SourceFrame,
  calls: readonly InlinedCall[],
  section: number,
  offset: number,
): SourceFrame[] {
  const around = calls.filter((call) => call.section === section && call.start <= offset && offset < call.end).reverse()
  return [own, ...around].map(({ file, line }, depth) => ({ function: around[depth]?.callee ?? null, file, line }))
}
