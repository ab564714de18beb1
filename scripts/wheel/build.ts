// Usage: npm run wheel. Writes a wheel and a plain archive into dist/, each with the command line, the served window
// and Node.
import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { type Zippable, zipSync } from 'fflate'
import manifest from '../../package.json'
import { bundledLauncher } from '../launchers'
import { ownRuntime } from './runtime'

const { name, version, description, license } = manifest
const UNIX = 3
/** This is not under lib/, because `pip install --target` drops whatever a wheel puts there. */
const WHEEL_HOME = 'libexec/faultline'
const ARCHIVE_HOME = 'lib/faultline'
/** Electron's main process and the library are shipped only in the npm package. */
const LEFT_OUT = /^out\/main\/(?:index|library)\.cjs$/

const filesIn = (folder: string): string[] =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .map((each) => join(folder, each))
    .filter((path) => statSync(path).isFile() && !LEFT_OUT.test(path))
    .sort()
const modeOf = (path: string): number => (/^bin\/|\/faultline\/node$/.test(path) ? 0o100755 : 0o100644)

const { program, licence, tag } = ownRuntime()
const own = ['LICENSE', 'README.md', ...['out/main', 'out/renderer', 'examples', 'docs'].flatMap(filesIn)]
/** Gives the files to ship, keyed by their path under the installation prefix. */
const filesWith = (home: string): Map<string, Uint8Array> =>
  new Map([
    ['bin/faultline', Buffer.from(bundledLauncher(home))],
    [`${home}/node`, program],
    [`${home}/out/main/licences/node.txt`, licence],
    ...own.map((path) => [`${home}/${path}`, readFileSync(path)] as const),
  ])

function writeWheel(): string {
  const stem = `${name.replaceAll('-', '_')}-${version}`
  const entries: Zippable = {}
  const record: string[] = []
  function add(path: string, bytes: Uint8Array, mode = 0o100644): void {
    entries[path] = [bytes, { os: UNIX, attrs: mode * 0x10000 }]
    record.push(`${path},sha256=${createHash('sha256').update(bytes).digest('base64url')},${bytes.length}`)
  }
  const addLines = (file: string, lines: string[]): void =>
    add(`${stem}.dist-info/${file}`, Buffer.from(`${lines.join('\n')}\n`))

  for (const [path, bytes] of filesWith(WHEEL_HOME))
    add(
      `${stem}.data/${path.startsWith('bin/') ? path.replace('bin', 'scripts') : `data/${path}`}`,
      bytes,
      modeOf(path),
    )
  addLines('METADATA', [
    'Metadata-Version: 2.1',
    `Name: ${name}`,
    `Version: ${version}`,
    `Summary: ${description}`,
    `License: ${license}; the notices of Node and the other bundled software are in ${WHEEL_HOME}/out/*/licences`,
    'Description-Content-Type: text/markdown',
    '',
    readFileSync('README.md', 'utf8'),
  ])
  addLines('WHEEL', ['Wheel-Version: 1.0', `Generator: ${name}`, 'Root-Is-Purelib: false', `Tag: py3-none-${tag}`])
  addLines('RECORD', [...record, `${stem}.dist-info/RECORD,,`])
  const path = `dist/${stem}-py3-none-${tag}.whl`
  writeFileSync(path, zipSync(entries))
  return path
}

function writeArchive(): string {
  const [scratch, top] = [mkdtempSync(join(tmpdir(), 'faultline-wheel-')), `faultline-${version}`]
  const path = `dist/${top}-${tag}.tar.gz`
  try {
    for (const [each, bytes] of filesWith(ARCHIVE_HOME)) {
      mkdirSync(dirname(join(scratch, top, each)), { recursive: true })
      writeFileSync(join(scratch, top, each), bytes, { mode: modeOf(each) })
    }
    execFileSync('tar', ['--owner=0', '--group=0', '-czf', path, '-C', scratch, top])
  } finally {
    rmSync(scratch, { recursive: true, force: true })
  }
  return path
}

mkdirSync('dist', { recursive: true })
console.log(writeWheel())
console.log(writeArchive())
