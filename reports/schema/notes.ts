import { z } from 'zod'
import type { Anchor, CodeIdentity, Note, PlacedNote } from '../../analysis/model/notes'
import { fields, flag, hex, maybeText, text } from './typed'

export const sha256 = z.string().regex(/^[0-9a-f]{64}$/)
/** A note's id is also the name of its file. */
const noteId = z.string().regex(/^[0-9a-f]{8,64}$/)
const edit = z.int().min(0)
const code = { codeHash: sha256, function: maybeText }

type AnchorOf<Kind> = Extract<Anchor, { kind: Kind }>
const anchor = z.union([
  fields<AnchorOf<'title' | 'summary'>>()({ kind: z.enum(['title', 'summary']) }),
  fields<AnchorOf<'instruction'>>()({ kind: z.literal('instruction'), ...code, offset: hex }),
  fields<AnchorOf<'range'>>()({ kind: z.literal('range'), ...code, offset: hex, last: hex }),
  fields<AnchorOf<'register'>>()({ kind: z.literal('register'), ...code, offset: hex, register: text }),
  fields<AnchorOf<'finding'>>()({
    kind: z.literal('finding'),
    ...code,
    offset: hex,
    rule: text,
    registers: z.array(text),
  }),
  fields<AnchorOf<'diff'>>()({ kind: z.literal('diff'), ...code, good: fields<CodeIdentity>()(code) }),
])

const noteFields = {
  id: noteId,
  edit,
  replaces: z.record(noteId, edit),
  anchor,
  text,
  status: z.enum(['confirmed', 'dismissed']).nullable(),
  isDeleted: flag,
  time: text,
}

export const noteSchema = fields<Note>()(noteFields)
export const placedNote = fields<PlacedNote>()({
  ...noteFields,
  functionId: maybeText,
  goodFunctionId: maybeText,
}).meta({ id: 'Note' })
