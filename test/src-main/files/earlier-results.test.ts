import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { memorySource } from '../../../parsers/bytes/byte-source'
import { isEarlierResult, isEarlierSurvey } from '../../../src-main/files/output/earlier-results'
import { reasonToKeep } from '../../../src-main/files/output/may-replace'
import { faultline, ROOT, temporaryFolder } from '../../helpers/cli'
import { fixturePath } from '../../helpers/fixtures'

// The snapshots are held to what the commands write, so a change of wording that these patterns miss shows here.

const SNAPSHOTS = join(ROOT, 'test/reports/expected')
const filesIn = (folder) =>
  readdirSync(folder, { withFileTypes: true }).flatMap((each) => (each.isFile() ? join(folder, each.name) : []))
const results = [
  ...['commands', 'exports'].flatMap((folder) =>
    filesIn(join(SNAPSHOTS, folder)).map((path) => [path, readFileSync(path, 'utf8')]),
  ),
  ...filesIn(SNAPSHOTS).flatMap((path) =>
    readFileSync(path, 'utf8')
      .split(/^(?=\$ inspect )/m)
      .map((run) => [run.split('\n')[0], run.replace(/^.*\n\n/, '')]),
  ),
]
const sourceOf = (text) => memorySource(Buffer.from(text))

it('lets a report replace every result, whatever it quotes', () => {
  const path = join(temporaryFolder(), 'result')
  const kept = results.filter(([, text]) => (writeFileSync(path, text), reasonToKeep(path, { kind: 'report' })))
  expect(results.length).toBeGreaterThan(100)
  expect(kept.map(([name]) => name)).toEqual([])
})

it('takes no log, listing or dump for a result', () => {
  const inputs = ['pastes', 'reports', 'sanitizer', 'mudmp', 'dumps'].flatMap((name) => filesIn(fixturePath(name)))
  expect(inputs.length).toBeGreaterThan(100)
  expect(inputs.filter((path) => isEarlierResult(memorySource(readFileSync(path))))).toEqual([])
})

it('knows the results of audit, verify and triage from the others', () => {
  const surveys = results.filter(([name, text]) => !name.endsWith('.sarif') && isEarlierSurvey(sourceOf(text)))
  const expected = results.filter(([name]) => /commands[/\\](audit|triage|verify)\.(?!sarif)/.test(name))
  const isOfCodeAlone = ([name]) => name.startsWith('$ inspect pastes/sass')
  expect(surveys.filter((each) => !isOfCodeAlone(each))).toEqual(expected)
})

it('knows an audit that found nothing', async () => {
  const { stdout } = await faultline(['audit', fixturePath('code/faults.sm_90.cubin')])
  expect([stdout, isEarlierSurvey(sourceOf(stdout))]).toEqual([expect.stringMatching(/^No findings/), true])
})
