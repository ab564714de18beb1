import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { describe, expect, it, vi } from 'vitest'
import { nvdisasmDisassembler } from '../../../src-main/nvdisasm/nvdisasm'
import { CLI, temporaryFolder } from '../../helpers/cli'
import { fixturePath } from '../../helpers/fixtures'

const DUMP = fixturePath('dumps/gather.nvcudmp.xz')
const CUBIN = fixturePath('code/faults.sm_90.cubin')

/** Starts `faultline ARGS` after a shell statement. `ended` checks that it left no temporary file. */
function start(args, before = 'true') {
  const scratch = temporaryFolder()
  const child = spawn('sh', ['-c', `${before}; exec "$@"`, 'sh', process.execPath, CLI, ...args], {
    env: { ...process.env, TMPDIR: scratch },
  })
  child.stdin.on('error', () => {})
  const [stderr, closed] = [text(child.stderr), once(child, 'exit')]
  async function ended() {
    child.stdout.resume()
    const [status] = await closed
    expect(readdirSync(scratch)).toEqual([])
    return { status, stderr: await stderr }
  }
  return { child, scratch, ended }
}

const oneLine = (pattern) => ({ status: 2, stderr: expect.stringMatching(new RegExp(`^faultline: ${pattern}.*\n$`)) })

describe.skipIf(process.platform !== 'linux')('a run ends cleanly', () => {
  it('when there is no room to unpack', async () => {
    expect(await start(['inspect', DUMP], 'ulimit -f 100').ended()).toEqual(
      oneLine('.*gather.*cannot be unpacked.*TMPDIR'),
    )
  })

  it('when there is no room for standard input', async () => {
    const { child, ended } = start(['inspect', '-'], 'ulimit -f 1')
    child.stdin.end(readFileSync(CUBIN))
    expect(await ended()).toEqual(oneLine('standard input: cannot be kept'))
  })

  it('when there is no room for the result, and keeps the file that was there', async () => {
    const folder = temporaryFolder()
    const output = join(folder, 'report.json')
    writeFileSync(output, 'earlier')
    expect(await start(['audit', CUBIN, '-o', output], 'ulimit -f 1').ended()).toEqual(
      oneLine('.*report.json: cannot be written'),
    )
    expect(readdirSync(folder)).toEqual(['report.json'])
    expect(readFileSync(output, 'utf8')).toBe('earlier')
  })

  it('when there is no room for what is extracted, and leaves no half of it', async () => {
    const folder = temporaryFolder()
    expect(await start(['extract', CUBIN, '-o', folder], 'ulimit -f 8').ended()).toEqual(oneLine('.*cannot be written'))
    expect(readdirSync(folder)).toEqual([])
  })

  it('when standard output is a full disk', async () => {
    expect(await start(['inspect', DUMP], 'exec >/dev/full').ended()).toEqual(
      oneLine('standard output: .*the disk is full'),
    )
  })

  it('when a file cannot be read', async () => {
    const loop = join(temporaryFolder(), 'loop')
    symlinkSync(loop, loop)
    expect(await start(['inspect', loop]).ended()).toEqual(oneLine('.*loop: cannot be opened: its links form a loop'))
  })

  it('when its reader has gone', async () => {
    const { child, ended } = start(['inspect', DUMP])
    child.stdout.destroy()
    expect(await ended()).toEqual({ status: 0, stderr: '' })
  })

  it.each(['SIGINT', 'SIGTERM'])('on %s while it waits for input', async (signal) => {
    const { child, scratch, ended } = start(['inspect', '-'])
    child.stdin.write('half a log')
    await vi.waitFor(() => expect(readdirSync(scratch, { recursive: true }).join()).toContain('stdin'), {
      timeout: 60_000,
    })
    child.kill(signal)
    expect(await ended()).toEqual({ status: 130, stderr: '' })
  })

  it('when nvdisasm hangs', async () => {
    const [tools, scratch] = [temporaryFolder(), temporaryFolder()]
    const [program, pid] = [join(tools, 'nvdisasm'), join(tools, 'pid')]
    writeFileSync(program, `#!/bin/sh\necho $$ >"${pid}"\nexec sleep 600\n`, { mode: 0o755 })
    await expect(nvdisasmDisassembler(program, scratch, 1500).disassemble(90, [new Uint8Array(16)])).rejects.toThrow(
      'did not finish in time',
    )
    expect(readdirSync(scratch)).toEqual([])
    expect(existsSync(pid) && existsSync(`/proc/${readFileSync(pid, 'utf8').trim()}/cwd`)).toBe(false)
  })
})
