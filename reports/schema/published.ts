import { z } from 'zod'
import { manifestSchema } from '../case/format'
import { renderJson } from '../formats/plain-text'
import { diffReportSchema, reportSchema } from './report'

/** The files of docs/schemas, by name. */
export function publishedSchemas(): [name: string, text: string][] {
  return Object.entries({ report: reportSchema, diff: diffReportSchema, case: manifestSchema }).map(
    ([name, schema]) => [`${name}.schema.json`, renderJson(z.toJSONSchema(schema, { target: 'draft-7', io: 'input' }))],
  )
}
