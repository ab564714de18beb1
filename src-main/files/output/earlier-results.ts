import { type ByteSource, readHead } from '../../../parsers/bytes/byte-source'

// A report quotes instructions and errors, so it can be mistaken for a listing or a log. These patterns recognise
// Faultline's own output, and test/src-main/files/earlier-results.test.ts checks them against what each command writes
// in each format.

const SAMPLE_SIZE = 1 << 20

const JSON_RESULT = /^\{\n {2}"schemaVersion": \d/
const SARIF = /^\{\n {2}"\$schema": [^]{0,200}"name": "Faultline"/
const HTML_START = /^<!doctype html>\n[^]{0,200}form-action 'none'">\n.*\n<title>/
/** Text and Markdown open with a headline and an empty line. */
const HEADLINE = /^.+\n(?:\n|$)/
const OWN_LINE =
  /^(?:Made by Faultline |Checked [\d,]+ functions? |Unknown: |The target is sm)|\S {2}\[(?:recorded|derived|suspected)\]$/m
const DIFF_HEADLINE = /^(?:# )?The machine code /
const SURVEY_HEADLINE =
  /^(?:# )?(?:Of [\d,]+ inputs?, |Not analysed: |The SASS differs from its PTX in |No difference found in |Nothing could be compared|(?:No findings|[\d,]+ (?:error|warning|note).*) in [\d,]+ (?:of [\d,]+ )?function)/
/** `inspect` prints the same object as `audit` and `verify`, so their JSON is recognised by `scope` and `verified`. */
const SURVEY_JSON = /^\{\n.*\n {2}"verdict": |\n {2}"scope": \{|\n {2}"verified": \[/

const decoded = (bytes: Uint8Array): string => new TextDecoder().decode(bytes)

/** Whether a text is one that `audit`, `verify` or `triage` wrote, which are the commands that search folders. */
export function isEarlierSurvey(source: ByteSource): boolean {
  const head = decoded(readHead(source, SAMPLE_SIZE))
  if (!JSON_RESULT.test(head)) return SARIF.test(head) || SURVEY_HEADLINE.test(head.replace(HTML_START, ''))
  const length = Math.min(SAMPLE_SIZE, source.size)
  return SURVEY_JSON.test(head) || SURVEY_JSON.test(decoded(source.read(source.size - length, length)))
}

/** Whether a text is one that any command wrote. */
export function isEarlierResult(source: ByteSource): boolean {
  const head = decoded(readHead(source, SAMPLE_SIZE))
  if ([JSON_RESULT, SARIF, HTML_START, SURVEY_HEADLINE, DIFF_HEADLINE].some((start) => start.test(head))) return true
  // The log of a job that ran under `capture` has a report in it too, after the line that says what the program left.
  return HEADLINE.test(head) && OWN_LINE.test(head) && !/^faultline: /m.test(head)
}
