import { execFileSync } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { faultline, faultlineJson, ROOT, temporaryFolder } from '../helpers/cli'
import { fixtureBytes, fixturePath, fixtureSource } from '../helpers/fixtures'

// A package can name itself, so this is the built library, through the exports of package.json.
const library = createRequire(import.meta.url)('gpu-faultline')
const MANUAL = readFileSync(`${ROOT}/docs/library.md`, 'utf8')
const GATHER = `${ROOT}examples/gather/gather.nvcudmp.xz`
const POLICY = `${ROOT}examples/cache-policy/policy.sm_90.sass`

/** Add to this list freely. To take from it breaks a promise. The types are in test/fixtures/package/consumer.ts. */
const EXPORTS = `InputError analyseFlow decode memorySource open openFile readCubin readDump readFatbins readListing
  readLog readMudmp renderJson renderText triage`.split(/\s+/)

const asModule = (code) => execFileSync(process.execPath, ['--input-type=module', '-e', code], { cwd: ROOT }).toString()
const textSource = (text) => library.memorySource(Buffer.from(text))

async function opened(inputs) {
  const open = await library.open(inputs, { nvdisasm: 'none' })
  onTestFinished(() => open.close())
  return open
}

describe('the library', () => {
  it('exports the promised names, to CommonJS and to ES modules, and the manual has each', () => {
    expect(Object.keys(library).sort()).toEqual(EXPORTS)
    expect(asModule(`import { ${EXPORTS} } from 'gpu-faultline'; console.log(typeof open)`)).toBe('function\n')
    expect(EXPORTS.filter((name) => !MANUAL.includes(`\`${name}`))).toEqual([])
  })

  it("prints what the manual's examples say", () => {
    const examples = [...MANUAL.matchAll(/```js\n([^]*?)```\n\n```text\n([^]*?)```/g)]
    expect(examples).toHaveLength(2)
    for (const [, code, printed] of examples) expect(asModule(code)).toBe(printed)
  })

  it('gives the reports of the command line', async () => {
    const printed = async (...args) => (await faultline([...args, '--nvdisasm', 'none'])).stdout
    const report = await (await opened([GATHER])).inspect()
    expect(library.renderJson(report)).toBe(await printed('inspect', GATHER, '--format', 'json'))
    expect(library.renderText(report)).toBe(await printed('inspect', GATHER, '--verbose'))
    expect(library.renderText(await (await opened([POLICY])).audit())).toBe(await printed('audit', POLICY))
    const pair = [fixturePath('code/policy.sm_90.cubin'), POLICY]
    expect(library.renderText(await (await opened(pair)).diff())).toBe(await printed('diff', ...pair))
    const crashes = [GATHER, fixturePath('dumps/policy.nvcudmp.xz')]
    expect(library.renderText(await library.triage(crashes, { nvdisasm: 'none' }))).toBe(
      await printed('triage', ...crashes),
    )
  })

  it('opens compressed bytes, redacts an export, and leaves no temporary file', async () => {
    const scratch = temporaryFolder()
    vi.stubEnv('TMPDIR', scratch)
    onTestFinished(() => vi.unstubAllEnvs())
    const source = library.memorySource(readFileSync(GATHER))
    const inputs = await library.open([{ name: 'rank 3', source }], { sourceRoots: [`${ROOT}examples/gather`] })
    expect(inputs.summaries).toMatchObject([{ name: 'rank 3', formats: ['CUDA core dump'] }])
    const report = await inputs.inspect()
    expect((await inputs.export(report, 'markdown')).text).not.toContain('table[index[i]]')
    expect((await inputs.export(report, 'markdown', { source: true })).text).toContain('table[index[i]]')
    await inputs.close()
    await expect(inputs.inspect()).rejects.toThrow('no longer open')
    await expect(library.open([{ name: 'junk', source: textSource('junk') }])).rejects.toThrow(library.InputError)
    expect(readdirSync(scratch)).toEqual([])
  })

  it('audits what is selected, and never passes an audit of nothing', async () => {
    const inputs = await opened([POLICY])
    const functions = [...inputs.functions()]
    expect(functions).toHaveLength((await faultlineJson(['audit', POLICY])).coverage.functions)
    expect(await inputs.audit({ kernels: ['<false>'] })).toMatchObject({ findings: [], coverage: { functions: 1 } })
    await expect(inputs.audit({ archs: [80] })).rejects.toMatchObject({ code: 'mismatch' })
  })

  it('reads and decodes a cubin as its listing has it', () => {
    const file = library.openFile(fixturePath('code/policy.sm_90.cubin'))
    onTestFinished(() => file.close())
    const { arch, functions } = library.readCubin(file)
    const [listed] = library.readListing(textSource(readFileSync(fixturePath('code/policy.sm_90.sass'))))
    const code = functions.find(({ name }) => name === listed.name).code()
    const opcodes = (instructions) => instructions.map(({ opcode }) => opcode)
    expect(opcodes(library.decode(arch, code))).toEqual(opcodes(listed.instructions))
    expect(() => library.decode(50, code)).toThrow('no table for sm_50')
    expect(() => library.analyseFlow(listed).uses(0, 'RZ')).toThrow(RangeError)
  })

  it('reads dumps, fatbins, logs and Moore Threads dumps', async () => {
    const dump = library.readDump(library.memorySource(await fixtureBytes('dumps/policy.nvcudmp.xz')))
    expect(dump.devices[0].arch).toBe(90)
    expect([...dump.warps()][0].lanes()[0].registers().length).toBeGreaterThan(0)
    const { entries } = library.readFatbins(await fixtureSource('binaries/policy.zstd.fatbin'))
    const cubin = entries.find(({ kind }) => kind === 'cubin')
    expect(library.readCubin(cubin.open()).arch).toBe(cubin.arch)
    const log = textSource('========= Invalid __global__ read of size 4 bytes\n=========     at scale+0x100\n')
    expect(library.readLog(log).events).toMatchObject([{ reporter: 'sanitizer', access: { size: 4 } }])
    expect(
      library.readMudmp(await fixtureSource('mudmp/synthetic-address.mudmp')).records[0].mmuFaults.length,
    ).toBeGreaterThan(0)
  })

  it.each(EXPORTS.filter((name) => name.startsWith('read')))('%s refuses another format', (name) => {
    expect(() => library[name](textSource('A shopping list\n'))).toThrow(/^it is not a/)
  })
})
