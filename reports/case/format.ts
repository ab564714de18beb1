import { z } from 'zod'
import { sha256 } from '../schema/notes'
import { flag, hex, maybeHex, maybeNumber, maybeText, text } from '../schema/typed'

// Users already have files in this format. Add only fields that an older reader can ignore. Any other change needs a
// new version, and a reader that still opens test/fixtures/cases.

export const CASE_VERSION = 1

/** Limits on the sizes that a case may declare. They are checked before anything is unpacked. */
export const LARGEST_CASE = 256 << 20
export const LARGEST_JSON = 64 << 20
export const LARGEST_UNPACKED = 1 << 30

const entry = z.looseObject({ path: text, sha256 }).meta({ id: 'Entry' })
export type Entry = z.infer<typeof entry>

export const versionSchema = z.looseObject({ version: z.int().min(1), writtenBy: text.optional() })

export const manifestSchema = z
  .looseObject({
    format: z.literal('faultline-case'),
    version: z.literal(CASE_VERSION),
    writtenBy: text,
    subject: sha256.describe('Identifies the input that the case is about'),
    includes: z.looseObject({ names: flag, memory: flag, source: flag }),
    hiding: z
      .looseObject({ id: z.string().regex(/^[\da-f]{32}$/), kernels: flag, words: z.int().min(0) })
      .optional()
      .describe('Whether the names of kernels are hidden, and how many other words. The id is random.'),
    report: entry,
    notes: entry,
    dump: entry.nullable(),
    cubins: z
      .array(
        z.looseObject({
          label: text,
          arch: maybeNumber,
          handle: maybeHex.describe("The dump's handle for the module"),
          cubin: entry,
          listing: entry,
          ptx: entry.nullable(),
        }),
      )
      .describe('A functionId is "M.F": code section F of cubin M, or function F of `listing` if M is past the cubins'),
    listing: entry.nullable().describe('The functions that had no cubin'),
    logs: z.array(z.looseObject({ name: text, text: entry })).default([]),
  })
  .meta({ title: 'The manifest of a Faultline case, faultline.json' })
export type Manifest = z.infer<typeof manifestSchema>

const offset = z.int().min(0)
const bytes = z.string().regex(/^[0-9a-f]*$/)

const storedInstruction = z.looseObject({ offset, text, targets: z.array(z.number()).optional() })
export type StoredInstruction = z.infer<typeof storedInstruction>

/**
 * The disassembly of some of a cubin's functions. `index` is the position of a function's code section among the
 * cubin's code sections.
 */
export const cubinListingSchema = z.array(
  z.looseObject({ index: offset, name: text, instructions: z.array(storedInstruction) }),
)

export const listingSchema = z.array(
  z.looseObject({
    name: maybeText,
    arch: maybeNumber,
    kind: z.enum(['kernel', 'function', 'unknown']),
    complete: flag,
    startIsKnown: flag,
    loadAddress: hex.nullable(),
    ptxas: maybeText,
    code: bytes.nullable(),
    parameters: z.array(z.looseObject({ offset, size: offset })).nullable(),
    localFunctions: z.array(z.looseObject({ name: text, offset })),
    instructions: z.array(storedInstruction),
    relocations: z.array(z.tuple([offset, text])),
    encodings: z.array(z.tuple([offset, bytes])),
    frames: z.array(
      z.tuple([offset, z.array(z.looseObject({ function: maybeText, file: maybeText, line: maybeNumber }))]),
    ),
  }),
)
export type StoredFunction = z.infer<typeof listingSchema>[number]
