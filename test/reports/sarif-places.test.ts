import { execFileSync } from 'node:child_process'
import { mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { newFrame } from '../../analysis/model/faults'
import { renderExport } from '../../reports/export'
import { identity } from '../../src-main/cases/machine'
import { placedInCheckout } from '../../src-main/files/checkout'
import { sourceFinder } from '../../src-main/files/source-finder'
import { CLI, faultlineJson, temporaryFolder } from '../helpers/cli'
import { fixturePath } from '../helpers/fixtures'
import { NOTHING } from '../helpers/engine'

const CRASH = await faultlineJson(['inspect', fixturePath('dumps/gather-light.nvcudmp.xz')])
const HANG = await faultlineJson(['inspect', fixturePath('dumps/hang.nvcudmp.xz')])

function folderWith(files) {
  const root = realpathSync(temporaryFolder())
  for (const [path, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true })
    writeFileSync(join(root, path), contents)
  }
  return root
}

const checkoutWith = (...paths) => folderWith(Object.fromEntries(['.git/HEAD', ...paths].map((path) => [path, path])))

function placeIn(sarif) {
  const { artifactLocation, region } = JSON.parse(sarif).runs[0].results[0].locations[0].physicalLocation
  return `${artifactLocation.uri}:${region.startLine}`
}

function placeOf(whole, folder, roots = []) {
  const { report, root } = placedInCheckout(whole, folder, sourceFinder(roots, []))
  return placeIn(renderExport({ report, exhibits: [], version: '1', include: NOTHING }, 'sarif', identity(), root))
}

/** The frames' lines count from 1, innermost first. */
const crashIn = (...files) => ({
  ...CRASH,
  faults: [{ ...CRASH.faults[0], frames: files.map((file, nth) => newFrame({ file, line: nth + 1 })) }],
})

describe("a fault's place in SARIF", () => {
  it.each([
    ['built in a container', '/build/app/csrc/gemm.cu', ['csrc/gemm.cu', 'old/gemm.cu'], 'csrc/gemm.cu'],
    ['built on Windows', 'C:\\app\\csrc\\gemm.cu', ['csrc/gemm.cu'], 'csrc/gemm.cu'],
    ['built from a build folder', '../csrc/gemm.cu', ['lib/csrc/gemm.cu'], 'lib/csrc/gemm.cu'],
    ['named alone, as the sanitizer does', 'gemm.cu', ['csrc/gemm.cu', '.venv/x/gemm.cu'], 'csrc/gemm.cu'],
  ])('is its path in the checkout, for a file that was %s', (_, recorded, files, expected) => {
    const root = checkoutWith(...files, 'build/Makefile')
    for (const folder of [root, join(root, 'build')]) expect(placeOf(crashIn(recorded), folder)).toBe(`${expected}:1`)
  })

  it("is the project's own call, where the fault is in a header that is not the project's", () => {
    const header = join(folderWith({ 'include/util.h': "the toolkit's" }), 'include/util.h')
    expect(placeOf(crashIn(header, '/b/src/k.cu'), checkoutWith('include/util.h', 'src/k.cu'))).toBe('src/k.cu:2')
  })

  it('is the file that an installed copy was made from', () => {
    const root = folderWith({ '.venv/site-packages/ops/add.py': 'same', 'python/ops/add.py': 'same' })
    expect(placeOf(crashIn(join(root, '.venv/site-packages/ops/add.py')), root)).toBe('python/ops/add.py:1')
  })

  it('is no guess among namesakes, until --source-root tells', () => {
    const root = checkoutWith('a/k.cu', 'b/k.cu')
    expect(placeOf(crashIn('k.cu'), root)).toBe('k.cu:1')
    expect(placeOf(crashIn('k.cu'), root, [join(root, 'b')])).toBe('b/k.cu:1')
    expect(placeOf(crashIn('/opt/cutlass/gemm/k.cu'), checkoutWith('a/k.cu'))).toBe('k.cu:1')
  })

  it('is, for a hang, the line where most threads wait', () => {
    expect(placeOf(HANG, checkoutWith('gpu/crashes/faults.cu'))).toMatch(/^gpu\/crashes\/faults\.cu:6\d$/)
    expect(placeOf(HANG, checkoutWith())).toBe('hang.nvcudmp.xz:1')
  })
})

it("gives a finding's file from the root of the repository, when audit runs in a folder of it", () => {
  const root = folderWith({ '.git': '', 'build/k.cubin': readFileSync(fixturePath('code/policy.sm_90.cubin')) })
  const args = [CLI, 'audit', 'k.cubin', '--format=sarif', '--fail-on=never']
  expect(placeIn(execFileSync(process.execPath, args, { cwd: join(root, 'build') }))).toBe('build/k.cubin:1')
})

it("gives a fault's file from the root of the repository, when inspect writes SARIF", () => {
  const { file, line } = CRASH.faults[0].frames[0]
  const source = `${basename(dirname(file))}/${basename(file)}`
  const args = [CLI, 'inspect', fixturePath('dumps/gather-light.nvcudmp.xz'), '--format=sarif']
  const sarif = execFileSync(process.execPath, args, { cwd: checkoutWith(`gpu/${source}`) })
  expect(placeIn(sarif)).toBe(`gpu/${source}:${line}`)
})
