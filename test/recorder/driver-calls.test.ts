import { execFileSync } from 'node:child_process'
import { readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect } from 'vitest'
import type { LaunchEvent, RecordedEvent } from '../../parsers/record/events'
import type { ProcessRecord } from '../../parsers/record/record'
import { itWith } from '../helpers/programs'
import { builtWith, IS_SUPPORTED, onlyRecord, recorded, type Run } from './stand-in'

const it = itWith('cc')
const hex = (bytes: Uint8Array): string => Buffer.from(bytes).toString('hex')
const launchesIn = (events: RecordedEvent[]): LaunchEvent[] => events.filter((event) => event.kind === 'launch')
/** The scenarios number their launches in the first parameter. */
const numberOf = ({ parameters }: LaunchEvent): number => Buffer.from(parameters).readInt32LE()
const liveSizes = (record: ProcessRecord): bigint[] => record.liveBuffers().map(({ size }) => size)
const bufferChanges = (events: RecordedEvent[]): string[] =>
  events.flatMap((event) => ('buffer' in event ? `${event.kind} ${event.buffer.kind} ${event.buffer.size}` : []))

function expectNoHoles(events: RecordedEvent[]): void {
  expect(events.findIndex(({ sequence }, nth) => sequence !== events[0]!.sequence + nth)).toBe(-1)
}

const LIGHT = 'skip_nonrelocated_elf_images,skip_global_memory,skip_constbank_memory'
const SANITIZED = ['-DFL_SANITIZED', '-fno-sanitize-recover=all']

describe.runIf(IS_SUPPORTED).each([
  ['as it ships', []],
  ['under ASan and UBSan', [...SANITIZED, '-fsanitize=address,undefined']],
  ['under TSan', [...SANITIZED, '-fsanitize=thread']],
])('the recorder %s', (_, flags) => {
  const built = builtWith(...flags)
  async function run(scenario: string, count = 0, variables?: NodeJS.ProcessEnv): Promise<Run> {
    const build = await built()
    return recorded(build, [build.scenarios, scenario, String(count)], variables)
  }

  it('sees a launch however the program came by the function, and tells the default streams apart', async () => {
    const record = onlyRecord(await run('routes'))
    const launches = launchesIn(record.events())
    expect(launches.map(numberOf)).toEqual([1, 2, 3, 4, 5, 6])
    expect(launches.map(({ stream }) => stream)).toEqual([1n, 1n, 1n, 1n, 2n, 2n])
    expect(launches[0]).toMatchObject({ grid: [1, 2, 3], block: [4, 5, 6], sharedBytes: 7, device: 3, ordinal: 1 })
    expect(hex(launches[0]!.parameters)).toBe('01000000000000008877665544332211')
    expect(record).toMatchObject({ program: (await built()).scenarios, directory: process.cwd(), gaps: new Set() })
  })

  it('passes on a form of a function that it does not know, and says so', async () => {
    const record = onlyRecord(await run('future'))
    expect(record.events()).toHaveLength(1)
    expect([...record.gaps]).toEqual(['driverCalls'])
  })

  it('names kernels of both kinds, and a new one that has an old handle', async () => {
    const record = onlyRecord(await run('launches'))
    const described = launchesIn(record.events()).map(({ kernel, parameters, outcome }) => [
      record.definitions.kernel(kernel).name,
      hex(parameters),
      outcome,
    ])
    expect(described).toEqual([
      ['of_library', 'ab00efcd', 'succeeded'],
      ['scale', '010203', 'succeeded'],
      [null, '', 'failed'],
      ['same_handle', 'ab', 'succeeded'],
    ])
  })

  it("refers to a kernel's code where it lies in a file, and copies it where it does not", async () => {
    const record = onlyRecord(await run('code'))
    const { scenarios } = await built()
    const fatbin = Buffer.from('50ed55ba010010000400000000000000636f6465', 'hex')
    expect(launchesIn(record.events()).map(({ code }) => record.definitions.code(code))).toMatchObject([
      { module: { path: scenarios }, address: BigInt(readFileSync(scenarios).indexOf(fatbin)) },
      { bytes: new Uint8Array(fatbin) },
      null,
    ])
  })

  it('follows allocations, pools and mapped ranges', async () => {
    const record = onlyRecord(await run('memory'))
    expect(bufferChanges(record.events())).toEqual([
      'allocate device 100',
      'allocate device 200',
      'free device 200',
      'allocate pool 300',
      'free pool 300',
      ...Array<string>(3).fill('allocate mapped 400'),
      ...Array<string>(2).fill('free mapped 400'),
    ])
    expect(liveSizes(record)).toEqual([100n, 400n])
  })

  it('forgets the buffers of a context that has ended', async () => {
    expect(liveSizes(onlyRecord(await run('reset')))).toEqual([200n])
  })

  it("keeps PyTorch's tensors, with the shape of those that fill their memory", async () => {
    const record = onlyRecord(await run('tensors', 1))
    const shapes = record.events().flatMap((event) => ('buffer' in event ? [[event.kind, event.buffer.tensor]] : []))
    expect(shapes).toEqual([
      ['allocate', null],
      ['allocate', { type: 4, shape: [2, 3] }],
      ['allocate', { type: 6, shape: [6, 7] }],
      ['allocate', null],
      ['free', { type: 4, shape: [2, 3] }],
    ])
    expect(record.liveBuffers().map(({ kind, tensor }) => [kind, tensor?.shape])).toEqual([
      ['device', undefined],
      ['tensor', [6, 7]],
      ['tensor', undefined],
    ])
    expect([...record.gaps]).toEqual([])
  })

  it('says so if PyTorch reports no tensor', async () => {
    expect([...onlyRecord(await run('tensors', 0)).gaps]).toEqual(['tensors'])
  })

  it('keeps some large copies too, which do not push out the small ones', async () => {
    const kept = [
      ...onlyRecord(await run('large_copies'))
        .copiedBytes()
        .values(),
    ]
    const described = kept.map((bytes) => `${Buffer.from(bytes.subarray(0, 5)).toString()} ${bytes.length}`)
    expect(described).toEqual(['small 5', 'large 3145728', 'large 3145728'])
  })

  it("keeps the bytes of small copies from the host, and reads no device's memory", async () => {
    const record = onlyRecord(await run('copies'))
    const copies = record.events().filter((event) => event.kind === 'copy')
    expect(copies.map(({ size }) => size)).toEqual([5n, 4194305n, 6n, 7n, 8n, 9n])
    expect([...record.copiedBytes()].map(([sequence, bytes]) => [sequence, Buffer.from(bytes).toString()])).toEqual([
      [copies[0]!.sequence, 'small'],
      [copies[4]!.sequence, 'inferred'],
    ])
    expect(record.events().at(-1)).toMatchObject({ kind: 'fill', size: 10n, pattern: Uint8Array.of(0x34, 0x12) })
  })

  it('shows what the streams and the host wait for when the process is killed', async () => {
    const events = onlyRecord(await run('waits'), 'SIGKILL').events()
    const [loader, compute] = events.map(({ stream }) => stream)
    expect(events).toMatchObject([
      { kind: 'streamCreate', isNonBlocking: true },
      { kind: 'streamCreate', isNonBlocking: false },
      { kind: 'eventRecord', stream: loader, handle: 0xe0n },
      { kind: 'eventWait', stream: compute, handle: 0xe0n },
      { kind: 'syncStream', stream: loader, outcome: 'succeeded' },
      { kind: 'valueWrite', stream: loader, address: 0x1000n, value: 4n, size: 4 },
      { kind: 'valueWait', stream: compute, address: 0x1000n, value: 5n, size: 8, condition: 'equal' },
      { kind: 'syncStream', stream: compute, outcome: 'pending' },
    ])
  })

  it("keeps live buffers, a graph's launches and the free of its input after the ring has lost them", async () => {
    const { folder, ...rest } = await run('graph', 200_000)
    const record = onlyRecord({ folder, ...rest })
    const events = record.events()
    expect(events[0]!.sequence).toBeGreaterThan(100)
    expectNoHoles(events)
    expect(events.slice(-2)).toMatchObject([
      { kind: 'graphLaunch', replayed: 1, count: 2, isEdited: false },
      { kind: 'graphLaunch', replayed: 1, count: 2, isEdited: true },
    ])
    const captured = launchesIn(record.graphEvents())
    expect(captured.map((launch) => [numberOf(launch), launch.capture, launch.outcome])).toEqual([
      [-1, 1, 'succeeded'],
      [-3, 1, 'succeeded'],
    ])
    expect(bufferChanges(record.graphEvents())).toEqual(['free device 100'])
    expect(liveSizes(record)).toEqual([200n])
    expect(record.definitions.stack(record.liveBuffers()[0]!.stack).length).toBeGreaterThan(2)
    expect(statSync(join(folder, readdirSync(folder)[0]!)).size).toBe(88 << 20)
  })

  it('keeps nearly a whole ring of events, with no bytes of older ones between their parameters', async () => {
    const launches = launchesIn(onlyRecord(await run('laps', 25_000)).events())
    expectNoHoles(launches)
    expect(launches.at(-1)!.ordinal).toBe(50_000)
    const keptBytes = launches.reduce((sum, { parameters }) => sum + 96 + Math.ceil(parameters.length / 8) * 8, 0)
    expect((16 << 20) - keptBytes).toBeLessThan(72 << 10)
    const laidOut = launches.filter(({ grid }) => grid[1] === 2).map(({ parameters }) => hex(parameters))
    expect([...new Set(laidOut)]).toEqual(['01000000000000008877665544332211'])
  })

  it("loses no thread's event, and keeps children out of their parent's record", async () => {
    const { ending, stderr, records } = await run('threads_and_forks', 2000)
    expect({ ending, stderr, records: records.length }).toEqual({ ending: 0, stderr: '', records: 2 })
    const [child, parent] = records as [ProcessRecord, ProcessRecord]
    expect(launchesIn(child.events()).map(numberOf)).toEqual([-1])
    expectNoHoles(parent.events())
    const launches = launchesIn(parent.events())
    const threads = [...new Set(launches.map(({ thread }) => thread))]
    const inOrder = Array.from({ length: 2000 }, (_, number) => number)
    expect(threads.map((id) => launches.filter(({ thread }) => thread === id).map(numberOf))).toEqual(
      Array<number[]>(4).fill(inOrder),
    )
    expect(liveSizes(parent).toSorted((first, second) => Number(first - second))).toEqual([1n, 64n, 64n, 64n, 64n])
  })

  it('leaves a whole record when it is killed while threads write', async () => {
    const record = onlyRecord(await run('killed', 1e9), 'SIGKILL')
    expect(record.events().length).toBeGreaterThan(100_000)
    expectNoHoles(record.events())
    expect([...record.copiedBytes().values()].every((bytes) => bytes.length === 4)).toBe(true)
  })

  itWith('cc', 'addr2line')('gives native stacks that lead to the calling lines, also when they repeat', async () => {
    const record = onlyRecord(await run('callers'))
    const stacks = record.events().map(({ stack }) => stack)
    expect(stacks).toEqual(Array<number[]>(3).fill(stacks.slice(0, 2)).flat())
    const functions = stacks.slice(0, 2).map((stack) =>
      record.definitions
        .stack(stack)
        .slice(0, 3)
        .flatMap((frame) => (frame.kind === 'native' ? [frame] : []))
        .map(({ module, address }) => ['-f', '-e', module!.path, (address - 1n).toString(16)])
        .map((args) => execFileSync('addr2line', args, { encoding: 'utf8' }).split('\n')[0]),
    )
    expect(functions).toEqual([
      ['launch', 'first_caller', 'callers'],
      ['launch', 'second_caller', 'callers'],
    ])
  })

  it('has a dump keep memory only while little is in use, and while the driver can write it', async () => {
    const variables = { CUDA_COREDUMP_GENERATION_FLAGS: LIGHT, FAULTLINE_DUMP_MEMORY_BYTES: '10000000' }
    expect((await run('dump_flags', 0, variables)).stdout).toBe(`1 35 1 35 1 ${LIGHT}\n`)
  })

  it('holds a program that would exit on a fault until its dump is whole', async () => {
    const result = await run('fault')
    const record = onlyRecord(result, 'SIGABRT')
    const dump = join(result.folder, `gpu-${record.host}-${record.pid}.nvcudmp`)
    expect(readFileSync(dump, 'utf8')).toBe('start middle end')
    expect({ error: record.firstError, live: liveSizes(record) }).toEqual({ error: 700, live: [100n] })
  })
})

describe.runIf(IS_SUPPORTED)('with a driver from before CUDA 12', () => {
  const built = builtWith('-DOLD_DRIVER')

  it('it records less, and says so', async () => {
    const build = await built()
    const variables = { CUDA_COREDUMP_GENERATION_FLAGS: LIGHT, FAULTLINE_DUMP_MEMORY_BYTES: '1' }
    const record = onlyRecord(recorded(build, [build.scenarios, 'routes'], variables))
    expect(launchesIn(record.events()).map(({ grid }) => grid)).toEqual(Array<number[]>(6).fill([1, 2, 3]))
    expect([...record.gaps]).toEqual(['parameters', 'kernelNames', 'dumpMemory'])
  })
})

describe.runIf(IS_SUPPORTED)('with more live buffers than it can list', () => {
  const built = builtWith()

  it('it says so', async () => {
    const build = await built()
    const record = onlyRecord(recorded(build, [build.scenarios, 'many_buffers', String(2 ** 18 + 1)]))
    expect([record.liveBuffers().length, ...record.gaps]).toEqual([2 ** 18, 'buffersFull'])
  })

  it('it leaves memory out of a dump once a large buffer could not be listed', async () => {
    const build = await built()
    const variables = { CUDA_COREDUMP_GENERATION_FLAGS: LIGHT, FAULTLINE_DUMP_MEMORY_BYTES: '10000000' }
    expect(recorded(build, [build.scenarios, 'unlisted', String(2 ** 18)], variables).stdout).toBe('1 35 35\n')
  })
})
