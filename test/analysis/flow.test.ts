import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { findUnwrittenReads } from '../../analysis/checks/undefined-register/unwritten'
import { flowOf } from '../../analysis/flow/flow'
import { postDominance } from '../../analysis/flow/post-dominance'
import { registerId, registerLabel } from '../../analysis/isa/registers'
import { assemble } from '../helpers/assemble'

const R = (index) => registerId('R', index)
const successors = (fn) => flowOf(fn).cfg.blocks.map((block) => [...block.successors].sort((a, b) => a - b))

describe('the control-flow graph', () => {
  it('lets a guarded exit fall through, and BSSY not branch', () => {
    const fn = assemble('BSSY B0, >join; @P0 EXIT; @P1 BRA >join; NOP; join:; BSYNC B0; EXIT; pad:; BRA >pad')
    expect(successors(fn)).toEqual([[1], [2, 3], [3], [], [4]])
    expect(flowOf(fn).cfg).toMatchObject({ complete: true, reachable: [true, true, true, true, false] })
  })

  it.each(['BRA.U !UP0,', 'BRA.DIV UR4,', 'BRA P2,'])('takes %s as conditional', (branch) => {
    expect(successors(assemble(`${branch} >end; NOP; end:; EXIT`))[0]).toEqual([1, 2])
  })

  it('returns from a local function to each of its callers', () => {
    const fn = assemble('CALL.REL.NOINC >f; CALL.REL.NOINC >f; EXIT; f:; RET.REL.NODEC R2 0x0')
    expect(successors(fn)).toEqual([[3], [3], [], [1, 2]])
  })

  it('takes a call over the branch back as the way out of a loop', () => {
    const fn = assemble('top:; @P0 CALL.REL.NOINC >out; BRA >top; out:; RET.ABS.NODEC R20 0x0')
    expect([successors(fn), flowOf(fn).cfg.routines.size]).toEqual([[[1, 2], [0], []], 0])
  })

  it('is incomplete where an indirect branch has no targets', () => {
    const fn = assemble('BRX R2 -0x10; EXIT; EXIT')
    expect(flowOf(fn).cfg).toMatchObject({ complete: false, gaps: [{ reason: 'unknown-targets', index: 0 }] })
    const told = assemble('BRX R2 -0x10; EXIT; EXIT')
    told.instructions[0].targets = [0x10, 0x20]
    expect([flowOf(told).cfg.complete, successors(told)[0]]).toEqual([true, [1, 2]])
  })

  it('knows which blocks every path passes', () => {
    const { cfg } = flowOf(assemble('@P0 BRA >join; NOP; join:; @P1 EXIT; EXIT'))
    const postDominates = postDominance(cfg)
    expect([1, 2, 3].map((later) => postDominates(later, 0))).toEqual([false, true, false])
  })
})

describe('reaching definitions', () => {
  it.each([
    ['the same guard', 'MOV R3, RZ; @P0 MOV R3, 0x1; @P0 STS [RZ], R3', [1], false],
    ['the opposite guard', 'MOV R3, RZ; @P0 MOV R3, 0x1; @!P0 STS [RZ], R3', [0], false],
    ['both halves of a guard', '@P0 MOV R3, RZ; @!P0 MOV R3, 0x1; STS [RZ], R3', [0, 1], false],
    ['a rewritten guard', '@P0 MOV R3, RZ; ISETP.EQ.AND P0, PT, R0, RZ, PT; @P0 STS [RZ], R3', [0], true],
    ['a branch on the guard', '@P0 BRA >skip; MOV R3, RZ; skip:; @!P0 STS [RZ], R3', [1], false],
    ['an exit on the guard', 'MOV R3, RZ; @P0 MOV R3, 0x1; @!P0 EXIT; STS [RZ], R3', [1], false],
    [
      'an exit on a rewritten guard',
      'MOV R3, RZ; @P0 MOV R3, 0x1; ISETP.EQ.AND P0, PT, R0, RZ, PT; @!P0 EXIT; STS [RZ], R3',
      [0, 1],
      false,
    ],
    [
      'a branch on the guard that joins again',
      'MOV R3, RZ; @P0 MOV R3, 0x1; @P0 BRA >join; NOP; join:; STS [RZ], R3',
      [0, 1],
      false,
    ],
    ['an outside call', 'MOV R3, RZ; CALL.ABS.NOINC R10; STS [RZ], R3', [0, 1], false],
    ['an unknown instruction', 'FROB R9; STS [RZ], R3', [0], true],
  ])('heed %s', (_, source, indices, fromEntry) => {
    const fn = assemble(`${source}; EXIT`)
    expect(flowOf(fn).definitionsOf(fn.instructions.length - 2, R(3))).toEqual({ indices, fromEntry })
  })

  it("keep one caller's values from another", () => {
    const flow = flowOf(
      assemble(`MOV R6, 0x1; CALL.REL.NOINC >f; MOV R6, 0x2; CALL.REL.NOINC >f; EXIT
        f:; MOV R7, R6; RET.REL.NODEC R2 0x0`),
    )
    expect([4, 5].map((index) => flow.definitionsOf(index, R(6)).indices)).toEqual([[2], [0, 2]])
    expect(flow.definitionsOf(4, R(7))).toEqual({ indices: [5], fromEntry: false })
    expect(flow.usesOf(0, R(6))).toEqual([5])
  })

  it('cope with a very long chain of blocks', () => {
    const blocks = Array.from({ length: 20_000 }, (_, at) => `@P0 BRA >l${at}; MOV R3, RZ; l${at}:`)
    const fn = assemble(`${blocks.join(';')}; EXIT`)
    expect(flowOf(fn).definitionsInAllLanes(40_000, R(3))).toMatchObject({ fromEntry: true })
  })
})

it('liveness heeds guards', () => {
  const liveness = flowOf(assemble('@P0 MOV R3, R4; @P0 STS [R5], R3; MOV R6, RZ; EXIT')).liveness()
  expect(liveness.before(0).members().map(registerLabel)).toEqual(['R4', 'R5', 'P0'])
  expect(liveness.unreadWrites()).toEqual([{ index: 2, register: R(6) }])
})

describe('on random programs', () => {
  const SIZE = 10
  const small = fc.nat(1)
  const step = fc.record({
    guard: fc.option(fc.record({ predicate: small, value: fc.boolean() }), { freq: 2 }),
    kind: fc.constantFrom('write', 'write', 'read', 'read', 'set', 'branch', 'branch', 'call'),
    operand: small,
    target: fc.nat(SIZE - 1),
  })
  /** The main part, an exit, a local function and its return. Branches stay in their part. */
  const program = fc
    .tuple(fc.array(step, { minLength: SIZE, maxLength: SIZE }), fc.array(step, { minLength: 3, maxLength: 3 }))
    .map(([main, callee]) => [
      ...main,
      { kind: 'exit' },
      ...callee.map((one) => ({
        ...one,
        kind: one.kind === 'call' ? 'read' : one.kind,
        target: SIZE + 1 + (one.target % 4),
      })),
      { kind: 'return' },
    ])
  const spell = ({ guard, kind, operand, target }) =>
    (guard ? `@${guard.value ? '' : '!'}P${guard.predicate} ` : '') +
    {
      write: `MOV R${operand}, RZ`,
      read: `STG.E [RZ], R${operand}`,
      set: `ISETP.EQ.AND P${operand}, PT, RZ, c[0x0][0x210], PT`,
      branch: `BRA 0x${target?.toString(16)}0`,
      call: `CALL.REL.NOINC 0x${(SIZE + 1).toString(16)}0`,
      exit: 'EXIT',
      return: 'RET.REL.NODEC RZ 0x0',
    }[kind]

  /** Every state that one lane can be in, with the last writer of each register; -1 is the entry. */
  function states(steps) {
    const seen = new Map()
    const visit = (state) => seen.set(JSON.stringify(state), state)
    for (const bits of [0, 1, 2, 3]) visit({ at: 0, bits, writers: [-1, -1], back: 0 })
    const executes = ({ at, bits }) =>
      !steps[at].guard || Boolean(bits & (1 << steps[at].guard.predicate)) === steps[at].guard.value
    for (const state of seen.values()) {
      const { kind, operand, target } = steps[state.at]
      const next = { ...state, at: state.at + 1 }
      if (!executes(state) || kind === 'read') visit(next)
      else if (kind === 'write') visit({ ...next, writers: state.writers.with(operand, state.at) })
      else if (kind === 'set') for (const flip of [0, 1 << operand]) visit({ ...next, bits: state.bits ^ flip })
      else if (kind === 'branch') visit({ ...state, at: target })
      else if (kind === 'call') visit({ ...state, at: SIZE + 1, back: next.at })
      else if (kind === 'return') visit({ ...state, at: state.back, back: 0 })
    }
    return [...seen.values()].filter(executes)
  }

  it('no definition, use or live register that an execution shows is missed, and no error is false', () => {
    fc.assert(
      fc.property(program, (steps) => {
        const fn = assemble(steps.map(spell).join(';'), { kind: 'kernel' })
        const flow = flowOf(fn)
        const unwritten = findUnwrittenReads(fn, true)
        for (const { at, writers } of states(steps))
          for (const [index, writer] of writers.entries()) {
            const { indices, fromEntry } = flow.definitionsOf(at, R(index))
            if (!(writer < 0 ? fromEntry : indices.includes(writer))) return false
            if (steps[at].kind !== 'read' || steps[at].operand !== index) continue
            const live = writer < 0 ? flow.liveness().before(0) : flow.liveness().after(writer)
            if (!flow.usesOf(writer, R(index)).includes(at) || !live.has(R(index))) return false
            if (writer >= 0 && unwritten.some((read) => read.index === at && read.register === R(index))) return false
          }
        return true
      }),
      { seed: 1, numRuns: 1000 },
    )
  })
})
