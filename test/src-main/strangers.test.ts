import { spawnSync } from 'node:child_process'
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { basename, join, relative } from 'node:path'
import { strFromU8, strToU8, zipSync } from 'fflate'
import { describe, expect, it } from 'vitest'
import { sourceFinder } from '../../src-main/files/source-finder'
import { hostServices } from '../../src-main/host-code/host-services'
import { engineOn, entriesOf, EVERYTHING, NOTHING, POLICY } from '../helpers/engine'
import { CLI, faultline, ROOT, temporaryFolder } from '../helpers/cli'
import { cubinWithoutTable, fixtureBytes, fixtureText } from '../helpers/fixtures'

/** Makes the files, and returns their paths. */
function filesIn(folder, files) {
  return Object.entries(files).map(([name, contents]) => {
    mkdirSync(join(folder, name, '..'), { recursive: true })
    writeFileSync(join(folder, name), contents)
    return join(folder, name)
  })
}

/** It has the size that the kernel's source had, or it would be refused as another file. */
const PRIVATE_SOURCE = ''.padEnd(fixtureText('../../examples/cache-policy/policy.cu').length, 'private line\n')

describe('a source path in an input', () => {
  it('reads no file that is not source code, not even through a link', () => {
    const folder = temporaryFolder()
    const [key, source] = filesIn(folder, { key: 'private', 'kernel.cu': 'code' })
    symlinkSync(key, join(folder, 'key.cu'))
    symlinkSync(source, join(folder, 'link.cu'))
    const find = sourceFinder([], [folder])
    expect([key, '/build/key.cu', '/build/link.cu'].map((path) => find(path)?.lines)).toEqual([
      undefined,
      undefined,
      ['code'],
    ])
  })

  it('is not opened if it has the form of a network share', () => {
    const [source] = filesIn(temporaryFolder(), { 'kernel.cu': 'code' })
    expect([source, `/${source}`].map((path) => sourceFinder([], [])(path)?.path)).toEqual([source, undefined])
  })

  it('is named whenever its line goes into an export or a file', async () => {
    const folder = temporaryFolder()
    const [dump, source] = filesIn(folder, {
      dump: await fixtureBytes('dumps/policy.nvcudmp.xz'),
      'policy.cu': PRIVATE_SOURCE,
    })
    const told = async (...args) => (await faultline(['inspect', dump, ...args])).stderr
    for (const args of [
      ['-o', join(folder, 'bug.txt')],
      ['-o', join(folder, 'bug.json')],
      ['-o', join(folder, 'bug.faultline'), '--include', 'source'],
      ['--format', 'sarif', '--include', 'source'],
      ['--redact', '--include', 'source'],
    ])
      expect(await told(...args)).toContain(`Lines of ${source}, read from this machine.`)
    expect(await told('--redact', '-o', join(folder, 'bug.json'))).toBe('')
  })

  it("in a case that claims to have source text brings none of this machine's", async () => {
    const folder = temporaryFolder()
    await (await engineOn(POLICY)).saveCase(join(folder, 'bug.faultline'), EVERYTHING)
    filesIn(folder, { 'policy.cu': PRIVATE_SOURCE })
    const opened = await engineOn([join(folder, 'bug.faultline')])
    const [{ functionId }] = opened.report.faults
    expect((await opened.engine.listing(functionId)).hasSource).toBe(true)
    for (const format of ['markdown', 'html', 'json', 'sarif'])
      expect(await opened.exported(format, EVERYTHING)).not.toContain('private line')
  })
})

describe.skipIf(process.platform !== 'linux')('a mapped path in a host core', () => {
  /** A core that maps a program in another folder. It holds `held` bytes of that program's first page. */
  async function coreNamingLocalProgram(held) {
    const core = await fixtureBytes('host/divide.core.xz')
    const recorded = /\/[\w/.-]*\/host-faults(?=\0)/.exec(core.toString('latin1'))[0]
    // The new path must be as long as the old, so it starts from the working folder.
    const path = '/proc/self/cwd/'.padEnd(recorded.length, 'p')
    const page = core.indexOf('\x7fELF', 4)
    for (let at = Number(core.readBigUInt64LE(32)), left = core.readUInt16LE(56); left-- > 0; at += 56)
      if (core.readBigUInt64LE(at + 8) === BigInt(page)) core.writeBigUInt64LE(BigInt(held), at + 32)
    const folder = temporaryFolder()
    filesIn(folder, {
      'sent/core': Buffer.from(core.toString('latin1').replaceAll(recorded, path), 'latin1'),
      [path.split('/').at(-1)]: await fixtureBytes('host/host-faults.xz'),
    })
    const args = [CLI, 'inspect', 'sent/core', '--format', 'markdown']
    return { path, ...spawnSync(process.execPath, args, { cwd: folder, encoding: 'utf8' }) }
  }

  it('is read if the core has its build ID, and is then named', async () => {
    const { path, stdout, stderr } = await coreNamingLocalProgram(4096)
    expect(stdout).toContain('idiv')
    expect(stderr).toContain(`Instructions and symbols of ${path}, read from this machine.`)
  })

  it.each([0, 65])('is not used if the core has only %i bytes of it to compare', async (held) => {
    const { stdout, stderr } = await coreNamingLocalProgram(held)
    expect(stdout).toContain('Open it beside the core')
    expect(stdout).not.toContain('idiv')
    expect(stderr).toBe('')
  })

  it('is not opened if it has the form of a network share', () => {
    const [program] = filesIn(temporaryFolder(), { program: '' })
    const found = (path) => Array.from(hostServices([]).binariesAt(path), ({ name }) => name)
    expect([found(program), found(`/${program}`)]).toEqual([[program], []])
  })
})

it('writes nothing outside its folder for a case whose entries and labels are paths', async () => {
  const root = temporaryFolder()
  const path = join(root, 'in/deep/bug.faultline')
  mkdirSync(join(path, '..'), { recursive: true })
  mkdirSync(join(root, 'tmp'))
  await (await engineOn(POLICY)).saveCase(path, NOTHING)
  const entries = entriesOf(path)
  const manifest = JSON.parse(strFromU8(entries['faultline.json']))
  const [cubin] = manifest.cubins
  entries['../escaped'] = entries[join(root, 'escaped')] = entries[cubin.cubin.path]
  cubin.label = '/../../escaped'
  cubin.cubin.path = '../escaped'
  writeFileSync(path, zipSync({ ...entries, 'faultline.json': strToU8(JSON.stringify(manifest)) }))

  const { status } = await faultline(['extract', path, '-o', join(root, 'out')], { env: { TMPDIR: join(root, 'tmp') } })
  expect(status).toBe(0)
  const written = readdirSync(root, { recursive: true }).map(String).sort()
  expect(written).toContainEqual(expect.stringMatching(/^out.[^/\\]*\.cubin$/))
  expect(written.filter((name) => !name.startsWith('out'))).toEqual([
    'in',
    join('in/deep'),
    relative(root, path),
    'tmp',
  ])
})

describe.skipIf(process.platform === 'win32')('programs', () => {
  function nvdisasmIn(folder) {
    const [program] = filesIn(folder, { nvdisasm: `#!/bin/sh\n: > "\${0%/*}/ran"\n` })
    chmodSync(program, 0o755)
    return program
  }

  it('are not taken from beside an input, nor from a relative entry of PATH', () => {
    const folder = temporaryFolder()
    nvdisasmIn(folder)
    filesIn(folder, { cubin: cubinWithoutTable() })
    const audit = (PATH) =>
      spawnSync(process.execPath, [CLI, 'audit', 'cubin'], { cwd: folder, env: { PATH, HOME: temporaryFolder() } })
    audit(`.::${join('..', basename(folder))}`)
    expect(existsSync(join(folder, 'ran'))).toBe(false)
    audit(folder)
    expect(existsSync(join(folder, 'ran'))).toBe(true)
  })

  it('are started without a shell', async () => {
    // A shell would take this folder's name apart, and find neither the program nor its file.
    const folder = join(temporaryFolder(), `a b;'$HOME`)
    const program = nvdisasmIn(folder)
    const [cubin] = filesIn(folder, { cubin: cubinWithoutTable() })
    await faultline(['audit', cubin, '--nvdisasm', program], { env: { TMPDIR: folder } })
    expect(existsSync(join(folder, 'ran'))).toBe(true)
    const { stdout } = spawnSync(process.execPath, [CLI, 'capture', '--', 'echo', 'one; echo $HOME'], {
      cwd: folder,
      encoding: 'utf8',
    })
    expect(stdout).toContain('one; echo $HOME')
  })

  it('are started by calls that have no shell, everywhere in the source', () => {
    const files = readdirSync(join(ROOT, 'src-main'), { recursive: true }).filter((name) => name.endsWith('.ts'))
    const texts = files.map((name) => readFileSync(join(ROOT, 'src-main', name), 'utf8'))
    const imported = texts.flatMap(
      (text) => /import (.*) from 'node:child_process'/.exec(text)?.[1].match(/\w+/g) ?? [],
    )
    expect(imported).toContain('spawn')
    expect(
      imported.filter(
        (name) => !/^(spawn(Sync)?|execFile(Sync)?|type|ChildProcess|StdioOptions|ExecFileException)$/.test(name),
      ),
    ).toEqual([])
    expect(
      files.filter((_, nth) => /\bshell\s*[:,}]\s*(true|['"`]|$)|openExternal|openPath\b/m.test(texts[nth])),
    ).toEqual([])
  })
})
