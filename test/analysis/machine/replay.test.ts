import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { spinLoopAt } from '../../../analysis/explain/cuda/hang/spin-loops'
import { confirmDivergence } from '../../../analysis/explain/findings'
import { registerId } from '../../../analysis/isa/registers'
import { historyAround, mayHaveRepeated } from '../../../analysis/machine/dump/history'
import { Replay, runHistory } from '../../../analysis/machine/dump/replay'
import { buffersSpace } from '../../../analysis/machine/address-space'
import { sassLaunch } from '../../../analysis/machine/launch'
import { newFault } from '../../../analysis/model/facts'
import { parseInstruction, resolveNumericTarget } from '../../../parsers/sass/instruction'

function kernel(lines) {
  const instructions = lines.map((line, index) => parseInstruction(line, 16 * index))
  for (const instruction of instructions) resolveNumericTarget(instruction, 0n)
  return {
    name: 'k',
    arch: 90,
    kind: 'kernel',
    complete: true,
    instructions,
    localFunctions: [],
    code: null,
    parameters: null,
    ptxas: null,
    relocations: new Map(),
  }
}

function replayOf(sass, focus, stop, { registers, predicate = 0 }, space = buffersSpace([])) {
  const history = historyAround({ sass, index: focus, entry: 0 }, [], { sass, index: stop, entry: 0 })
  const warp = { device: { grid: () => null }, block: {}, uniformRegisters: () => null, uniformPredicates: () => null }
  const lane = {
    id: 0,
    thread: [0, 0, 0],
    warp,
    isActive: true,
    driverFrames: 0,
    exception: 0,
    registers: () => registers,
    predicates: () => [predicate],
  }
  const launch = sassLaunch(sass, { grid: null, block: null, parameters: new Uint8Array() })
  return new Replay(history, runHistory({ sass, launch, space, block: [0, 0, 0] }, history, [lane]), lane)
}

it('does not take two registers that one instruction leaves unknown for equal', () => {
  const sass = kernel(['CALL.ABS.NOINC 0x1000', 'LDG.E R4, desc[UR4][R4.64]', 'EXIT'])
  const replay = replayOf(sass, 1, 2, { registers: Uint32Array.from({ length: 16 }, () => 7) })
  expect(replay.before(replay.history.focus).register(registerId('R', 4))).toBeNull()
})

const REGISTERS = 6
const register = fc.nat(REGISTERS - 1)
const small = fc.nat(0xffff)

/** Each statement is its text and, written apart from the product's evaluator, its effect. */
const plain = fc.oneof(
  fc.tuple(register, small).map(([d, k]) => [`MOV R${d}, 0x${k.toString(16)}`, (r) => (r[d] = k)]),
  fc.tuple(register, register).map(([d, a]) => [`MOV R${d}, R${a}`, (r) => (r[d] = r[a])]),
  fc
    .tuple(register, register, register)
    .map(([d, a, b]) => [`IADD3 R${d}, R${a}, -R${b}, RZ`, (r) => (r[d] = r[a] - r[b])]),
  fc
    .tuple(register, register, register)
    .map(([d, a, b]) => [`LEA R${d}, R${a}, R${b}, 0x3`, (r) => (r[d] = (r[a] << 3) + r[b])]),
  fc
    .tuple(register, register, register, register)
    .map(([d, a, b, c]) => [`IMAD R${d}, R${a}, R${b}, R${c}`, (r) => (r[d] = Math.imul(r[a], r[b]) + r[c])]),
  fc
    .tuple(register, register, register)
    .map(([d, a, b]) => [`LOP3.LUT R${d}, R${a}, R${b}, RZ, 0xc0, !PT`, (r) => (r[d] = r[a] & r[b])]),
  fc
    .tuple(register, register)
    .map(([a, b]) => [`ISETP.LT.U32.AND P0, PT, R${a}, R${b}, PT`, (r) => (r[REGISTERS] = +(r[a] < r[b]))]),
  fc.tuple(register, small).map(([d, k]) => [`S2R R${d}, SR_CLOCKLO`, (r) => (r[d] = k)]),
)
const statement = fc.oneof(
  { weight: 6, arbitrary: plain.map(([text, run]) => ({ text, run })) },
  { weight: 1, arbitrary: plain.map(([text, run]) => ({ text: `@P0 ${text}`, run: (r) => r[REGISTERS] && run(r) })) },
  { weight: 1, arbitrary: fc.nat(15).map((target) => ({ text: `@P0 BRA 0x${(16 * target).toString(16)}`, target })) },
)

/** The state before each step, for up to 60 steps. */
function run(program, initial) {
  const state = Uint32Array.of(...initial, 0)
  const history = []
  for (let index = 0; index <= program.length && history.length < 60;) {
    history.push({ index, registers: [...state.subarray(0, REGISTERS)], predicate: state[REGISTERS] })
    program[index]?.run?.(state)
    index = program[index]?.target !== undefined && state[REGISTERS] ? program[index].target : index + 1
  }
  return history
}

describe('the replay', () => {
  it('never recovers a wrong value, in random programs with branches and loops', () => {
    let recovered = 0
    const initial = fc.array(fc.nat(0xffffffff), { minLength: REGISTERS, maxLength: REGISTERS })
    fc.assert(
      fc.property(
        fc.array(statement, { minLength: 16, maxLength: 24 }),
        initial,
        fc.nat(),
        fc.nat(12),
        (program, values, pick, delay) => {
          const history = run(program, values)
          const from = pick % (history.length - 1)
          const to = Math.min(from + 1 + delay, history.length - 1)
          const focus = history[from].index
          const truth = history.slice(0, to).findLast(({ index }) => index === focus)
          const sass = kernel([...program.map(({ text }) => text), 'EXIT'])
          const replay = replayOf(sass, focus, history[to].index, history[to])
          for (let number = 0; number < REGISTERS; number++) {
            const known = replay.before(replay.history.focus).register(registerId('R', number))
            if (known) expect(known.value).toBe(truth.registers[number])
            if (known?.confidence === 'derived') recovered++
          }
        },
      ),
      { seed: 4, numRuns: 1500 },
    )
    expect(recovered).toBeGreaterThan(500)
  })

  const walk = (access, use) =>
    kernel(['NOP', access, 'IADD3 R2, P1, R2, 0x40, RZ', 'IMAD.X R3, RZ, RZ, R3, P1', use, '@P0 BRA 0x10', 'EXIT'])

  it('works a pointer back from its increment, across a carry', () => {
    const sass = walk('LDG.E R0, desc[UR4][R2.64]', 'FADD R1, R1, R0')
    const replay = replayOf(sass, 1, 4, { registers: [0, 0, 0x10, 0x8], predicate: 1 })
    const before = replay.before(replay.history.focus)
    expect([2, 3].map((number) => before.register(registerId('R', number)).value)).toEqual([0xffffffd0, 0x7])
  })

  it('recomputes an integer division, which an approximate reciprocal cannot change', () => {
    const pair = fc.tuple(fc.integer({ min: 1, max: 0xffffffff }), fc.integer({ min: 1, max: 0xffffffff }))
    const sass = kernel([
      'I2F.U32.RP R2, R1',
      'MUFU.RCP R2, R2',
      'IADD3 R2, R2, 0xffffffe, RZ',
      'F2I.FTZ.U32.TRUNC.NTZ R3, R2',
      'IMAD.MOV R4, RZ, RZ, -R3',
      'IMAD R4, R4, R1, RZ',
      'MOV R2, RZ',
      'IMAD.HI.U32 R3, R3, R4, R2',
      'IMAD.HI.U32 R3, R3, R0, RZ',
      'IMAD.MOV R4, RZ, RZ, -R3',
      'IMAD R4, R1, R4, R0',
      'ISETP.GE.U32.AND P1, PT, R4, R1, PT',
      '@P1 IADD3 R4, -R1, R4, RZ',
      '@P1 IADD3 R3, R3, 0x1, RZ',
      'ISETP.GE.U32.AND P1, PT, R4, R1, PT',
      '@P1 IADD3 R3, R3, 0x1, RZ',
      'LDS R3, [R3]',
      'EXIT',
    ])
    fc.assert(
      fc.property(pair, (registers) => {
        const replay = replayOf(sass, 16, 17, { registers })
        const quotient = Math.floor(registers[0] / registers[1])
        expect(replay.before(replay.history.focus).register(registerId('R', 3))).toEqual({
          value: quotient,
          confidence: 'derived',
        })
      }),
      { seed: 3, numRuns: 200 },
    )
  })

  it('takes a loaded value from memory only as a guess, and from a register if one still has it', () => {
    const space = {
      ...buffersSpace([{ start: 0x100n, size: 4, bytes: Uint8Array.of(7, 0, 0, 0) }]),
      mayHaveChanged: true,
    }
    const loaded = (copy) => {
      const sass = kernel(['LDG.E R0, desc[UR4][R2.64]', copy, 'LDS R0, [R0]', 'EXIT'])
      const replay = replayOf(sass, 2, 3, { registers: [0, 13, 0x100, 0] }, space)
      return replay.before(replay.history.focus).register(registerId('R', 0))
    }
    expect(loaded('NOP')).toEqual({ value: 7, confidence: 'suspected' })
    expect(loaded('IADD3 R1, R0, 0x4, RZ')).toEqual({ value: 9, confidence: 'derived' })
  })

  it('knows that a store can have run again, and a load whose result is needed cannot', () => {
    const repeats = (sass) => mayHaveRepeated({ sass, index: 1, entry: 0 }, { sass, index: 4, entry: 0 })
    expect(repeats(walk('LDG.E R0, desc[UR4][R2.64]', 'FADD R1, R1, R0'))).toBe(false)
    expect(repeats(walk('STG.E desc[UR4][R2.64], R0', 'FADD R1, R1, R0'))).toBe(true)
  })
})

describe('spin loops', () => {
  const findPoll = (sass, index) => spinLoopAt(sass, index)?.polls[0] ?? null
  const loop = (...body) => kernel(['NOP', ...body, 'ISETP.EQ.AND P0, PT, R0, RZ, PT', '@P0 BRA 0x10', 'EXIT'])

  it('are those that poll one place, and leave by what they read', () => {
    const poll = 'LDG.E.STRONG.GPU R0, desc[UR4][R2.64]'
    expect(findPoll(loop(poll), 2)).toBe(1)
    expect(findPoll(loop(poll, 'IADD3 R2, R2, 0x4, RZ'), 2)).toBeNull()
    expect(findPoll(loop('LDG.E.STRONG.GPU R4, desc[UR4][R2.64]', 'IADD3 R0, R0, -0x1, RZ'), 2)).toBeNull()
    expect(findPoll(loop(poll), 0)).toBeNull()
  })
})

it('confirms an unconverged warp only if lanes had diverged at that instruction', () => {
  const findings = [{ rule: 'unconverged-warp', functionId: '0.0', offsets: ['0x40'] }]
  const confirm = (offset, divergedLanes) =>
    confirmDivergence(findings, [{ ...newFault('other', 'dump'), functionId: '0.0', offset, divergedLanes }], [])
  expect(confirm('0x40', 16)).toMatchObject([{ kind: 'splitWarp', data: { lanes: 16 } }])
  expect([...confirm('0x40', 0), ...confirm('0x50', 16)]).toEqual([])
})
