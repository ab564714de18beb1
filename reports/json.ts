import { escapeCodePoint } from './plain-text'

/** JSON allows these unescaped, but a terminal would act on them. */
const LEFT_RAW_BY_JSON = /[\u007f-\u009f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g

export function renderJson(report: unknown): string {
  return `${JSON.stringify(report, null, 2).replace(LEFT_RAW_BY_JSON, escapeCodePoint)}\n`
}
