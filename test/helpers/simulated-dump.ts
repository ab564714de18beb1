import { explainLanes } from '../../analysis/explain/cuda/fault/explain-lanes'
import { explainHang } from '../../analysis/explain/cuda/hang/explain-hang'
import { registerId } from '../../analysis/isa/registers'
import { buffersSpace } from '../../analysis/machine/address-space'
import { Run } from '../../analysis/machine/executor/run'
import { lanesIn, Vector } from '../../analysis/machine/executor/vector'
import { sassLaunch } from '../../analysis/machine/launch'
import { combined, newFault } from '../../analysis/model/facts'
import { inWords, wordFault } from '../../analysis/wording'
import { memorySource } from '../../parsers/bytes/byte-source'
import { MemoryMap } from '../../parsers/cuda-core/memory'
import { assemble } from './assemble'

// A crash from a few lines of SASS. One warp is run as a GPU would run it, and what it leaves is dressed as a dump.

const FIRST_PARAMETER = 0x210
const PIECE = 2n << 20n
const CODE = 0x10000n

/** Each buffer has a 2 MiB mapping of its own, far from the others. */
export const bufferAt = (nth) => 0x7f0000000000n + (BigInt(nth) * (1n << 42n)) / 64n

/**
 * `given` has the kernel's arguments by name: a typed array is a buffer, a number a 32-bit integer, a bigint a pointer.
 * Each takes 8 bytes, and the code names them as `$name` and `$name+4`.
 */
function prepare(code, given, { block = 0, blocks = block + 1 }) {
  const entries = Object.entries(given)
  const offsetOf = (name) => FIRST_PARAMETER + 8 * entries.findIndex(([each]) => each === name)
  const isBuffer = (value) => typeof value === 'object'
  const words = entries.map(([, value], nth) =>
    isBuffer(value) ? bufferAt(nth) : BigInt.asUintN(typeof value === 'number' ? 32 : 64, BigInt(value)),
  )
  const all = entries.map(([name, value], index) => ({
    index,
    name,
    type: typeof value === 'number' ? 'int' : 'void*',
    size: typeof value === 'number' ? 4 : 8,
    offset: `0x${offsetOf(name).toString(16)}`,
    value: `0x${words[index].toString(16)}`,
    fields: [],
  }))
  const text = code.replace(
    /\$(\w+)(\+4)?/g,
    (_, name, high) => `c[0x0][0x${(offsetOf(name) + (high ? 4 : 0)).toString(16)}]`,
  )
  const sass = assemble(text, {
    kind: 'kernel',
    complete: true,
    parameters: all.map(({ offset, size }) => ({ offset: Number(offset), size })),
  })
  const buffers = entries.flatMap(([, value], nth) =>
    isBuffer(value) ? { start: bufferAt(nth), size: Number(PIECE), bytes: new Uint8Array(value.buffer) } : [],
  )
  const shape = {
    grid: [blocks, 1, 1],
    block: [32, 1, 1],
    parameters: new Uint8Array(BigUint64Array.from(words).buffer),
  }
  return { sass, all, buffers, shape, block }
}

/** Runs until `stops` says so before an instruction, and gives the registers then. A load that fails gives zeros. */
function runUntil({ sass, buffers, shape, block }, stops) {
  const mapped = buffersSpace(buffers)
  const contents = (start, length) => [{ offset: 0, bytes: new Uint8Array(length) }, ...mapped.contents(start, length)]
  const state = { fault: null, stop: null, steps: 0 }
  const observer = {
    executed(step) {
      for (const access of step.action.accesses) {
        const bad = lanesIn(step.lanesOf(access)).filter(
          (lane) => access.space === 'global' && mapped.ownerOf(step.addressOf(access, lane)).kind === 'nobody',
        )
        if (bad.length > 0)
          state.fault ??= {
            index: step.index,
            lanes: bad,
            step: step.position,
            address: step.addressOf(access, bad[0]),
          }
      }
    },
    arrive({ warp }, index, lanes) {
      if (!stops(state.fault, warp.steps, sass.instructions[index])) return lanes
      state.stop ??= { index, lanes, registers: warp.registers.slice() }
      return 0
    },
  }
  const run = new Run(sassLaunch(sass, shape), { ...mapped, contents }, { observer })
  run.startBlock([block, 0, 0])[0].warp.initial = (id) => Vector.of(id >= registerId('P', 0) ? 0 : 0xdead)
  run.finish(100_000)
  return state
}

function dressAsDump({ sass, buffers, shape, block }, { index, lanes, registers }, isFull, shared = null) {
  const file = (name, count, lane) =>
    Array.from({ length: count }, (_, nth) => registers[registerId(name, nth)]?.valueIn(lane) ?? 0)
  const grid = {
    gridSize: shape.grid,
    blockSize: shape.block,
    parameters: memorySource(shape.parameters),
    parametersOffset: FIRST_PARAMETER,
    constantBanks: [],
  }
  const device = {
    arch: 90,
    instructionSize: 16,
    row: { index: 0 },
    grid: () => grid,
    contexts: () => [],
    sms: () => [sm],
  }
  const sm = { device, blocks: () => [owner] }
  const owner = { index: [block, 0, 0], sm, sharedMemory: () => shared && memorySource(shared), warps: () => [warp] }
  const warp = {
    id: 0,
    device,
    block: owner,
    lanes: () => all,
    barrier: () => null,
    convergenceBarriers: () => null,
    uniformRegisters: () => file('UR', 63, 0),
    uniformPredicates: () => file('UP', 7, 0),
  }
  const all = lanesIn(lanes).map((id) => ({
    id,
    warp,
    pc: CODE + BigInt(16 * index),
    thread: [id, 0, 0],
    isActive: true,
    exception: 0,
    driverFrames: 0,
    callDepth: 0,
    returnAddresses: () => [],
    localMemory: () => null,
    registers: () => file('R', 32, id),
    predicates: () => file('P', 7, id),
  }))
  const padded = ({ bytes }) => memorySource(Buffer.concat([bytes], Number(PIECE)))
  const memory = new MemoryMap(
    isFull ? buffers.map((each) => ({ address: each.start, contents: padded(each) })) : [],
    isFull,
  )
  const fn = {
    id: '0.0',
    name: sass.name,
    kind: 'kernel',
    arch: 90,
    origin: { listed: sass },
    localFunctions: [],
    frames: () => [],
  }
  const loaded = { sass, missing: null }
  const dump = {
    input: { name: 'simulated' },
    dump: { globalMemory: () => memory, devices: [device], tree: {} },
    workspace: {
      loader: { load: async () => loaded, loadAndKeep: async () => [loaded] },
      services: { progress() {} },
      functionNameAt: () => null,
      kernelName: (name) => ({ name, mangled: null }),
    },
    locate: (pc) => ({ fn, offset: Number(pc - CODE) }),
    kernelOf: () => fn,
    memoryOf: () => memory,
    gridBeyondRecord: () => null,
    warpId: () => '0.0.0.0.0',
  }
  return { dump, warp, fn }
}

/**
 * The report's fault for a kernel that makes a bad global access, and what really happened. The warp runs on for `runsOn`
 * instructions after its fault. `afterwards` can change the buffers before the dump is taken.
 */
export async function crashOf(
  code,
  given,
  { isFull = true, runsOn = 0, afterwards = () => {}, warps = 1, ...launch } = {},
) {
  const kernel = prepare(code, given, launch)
  const { fault: truth, stop } = runUntil(
    kernel,
    (fault, steps, { opcode }) => fault && (steps > fault.step + runsOn || opcode === 'EXIT'),
  )
  if (!truth) return { fault: null, truth }
  afterwards()
  const { dump, warp, fn } = dressAsDump(kernel, stop, isFull)
  const known = {
    ...newFault('illegal-address', 'simulated'),
    arguments: kernel.all,
    launch: kernel.shape,
    count: warps,
    functionId: fn.id,
    warpId: '0',
  }
  const parts = await explainLanes(dump, known, warp, { fn, offset: 16 * truth.index })
  return { fault: wordFault(combined(known, ...parts)), truth }
}

/** Explains a kernel that is stopped after some steps, as a hang. `shared` is the shared memory for the dump to hold. */
export async function hangOf(code, given, steps, shared) {
  const kernel = prepare(code, given, {})
  const { stop } = runUntil(kernel, (_, made) => made >= steps)
  const { outcome } = await explainHang(dressAsDump(kernel, stop, false, shared).dump)
  return inWords(outcome).claims
}
