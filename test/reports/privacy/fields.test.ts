import { expect, it } from 'vitest'
import { z } from 'zod'
import { cubinListingSchema, listingSchema } from '../../../reports/case/format'
import { kindOfField } from '../../../reports/privacy/fields'
import { Redactor } from '../../../reports/redaction'
import { diffReportSchema, reportSchema } from '../../../reports/schema/report'
import { EVERYTHING } from '../../helpers/engine'

/** Each `holder.field` in a schema that can hold text other than a number in hexadecimal, and has no kind. */
function unlistedIn(schema) {
  const root = z.toJSONSchema(schema, { target: 'draft-7', io: 'input' })
  const found = new Set()
  function visit(node, holder, field, siblings) {
    const { $ref, type, pattern = '', properties = {}, items = [], anyOf = [], oneOf = [], allOf = [] } = node
    const referred = $ref ? [root.definitions[$ref.split('/').at(-1)]] : []
    for (const each of [referred, items, anyOf, oneOf, allOf].flat()) visit(each, holder, field, siblings)
    for (const [name, each] of Object.entries(properties)) visit(each, field, name, properties)
    if (type === 'string' && !pattern.includes('0x') && kindOfField(holder, field, siblings) === 'unlisted')
      found.add(`${holder}.${field}`)
  }
  visit(root, '', '', {})
  return [...found]
}

it('knows how each text in a report or a case may be shared', () => {
  const stored = z.object({ functions: cubinListingSchema, listed: listingSchema })
  const unlisted = [reportSchema, diffReportSchema, stored].flatMap(unlistedIn)
  expect(unlisted, 'list these in reports/privacy/fields.ts').toEqual([])
})

it('shares no text from a field that is not listed, even with everything included', () => {
  expect(unlistedIn(z.object({ faults: z.array(z.object({ novel: z.string() })) }))).toEqual(['faults.novel'])
  const data = { faults: [{ novel: 'a secret', address: '0x10' }] }
  expect(new Redactor(EVERYTHING, { home: '', user: '', host: '' }, data).data(data)).toEqual({
    faults: [{ novel: 'left out', address: '0x10' }],
  })
})
