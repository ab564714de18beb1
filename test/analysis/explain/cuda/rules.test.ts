import { describe, expect, it } from 'vitest'
import { withFindings } from '../../../../analysis/explain/findings'
import { newCause } from '../../../../analysis/model/causes'
import { newFault } from '../../../../analysis/model/facts'
import { crashOf, hangOf } from '../../../helpers/simulated-dump'

const ints = (valueOf = () => 1) => Int32Array.from({ length: 32 }, (_, nth) => valueOf(nth))
const withOne = (value, others = 1) => ints((nth) => (nth === 5 ? value : others))
const said = ({ claims }) => claims.map(({ text }) => text).join('\n')

/** Loads `ids[threadIdx.x]` into R2, lets some code make an index of it in R3, and reads `table` there. */
const gather = (index) => `
  S2R R0, SR_TID.X; MOV R1, 0x4; IMAD.WIDE R4, R0, R1, $ids; LDG.E R2, desc[UR4][R4.64]
  ${index}; IMAD.WIDE R6, R3, R1, $table; LDG.E R8, desc[UR4][R6.64]; EXIT`
const COPY = 'MOV R3, R2'
const SCALED = 'IMAD R3, R2, $stride, RZ'

describe('a bad index', () => {
  it('is preferred to its stride, unless one step of it already goes astray', async () => {
    const causeWith = async (ids, stride) => (await crashOf(gather(SCALED), { ids, table: ints(), stride })).fault.cause
    expect(await causeWith(withOne(9_000_000), 64)).toMatchObject({
      name: 'ids[5]',
      value: '9000000',
      confidence: 'derived',
    })
    expect(await causeWith(withOne(3, 0), 9_000_000)).toMatchObject({ name: 'stride', confidence: 'derived' })
  })

  it('is only suspected beside a larger factor that would mend the address too', async () => {
    const { fault } = await crashOf(gather(SCALED), { ids: withOne(700), table: ints(), stride: 4096 })
    expect(fault.cause).toMatchObject({ name: 'ids[5]', confidence: 'suspected' })
  })

  it('is only suspected where a sound value in its place would leave the fault', async () => {
    const { fault } = await crashOf(gather('IADD3 R3, R2, $first, RZ'), {
      ids: ints(() => 9_000_000),
      table: ints(),
      first: 1_000_000,
    })
    expect(fault.cause).toMatchObject({ kind: 'index', confidence: 'suspected' })
  })

  it('is not the stride of a loop that has merely run too long', async () => {
    const code = `MOV R1, 0x4; MOV R2, RZ; top:; IMAD R3, R2, $stride, RZ; IMAD.WIDE R6, R3, R1, $table
      LDG.E R8, desc[UR4][R6.64]; IADD3 R2, R2, 0x1, RZ; ISETP.LT.AND P0, PT, R2, $count, PT; @P0 BRA >top; EXIT`
    const { fault } = await crashOf(code, { table: ints(), stride: 32_768, count: 100 }, { runsOn: 6 })
    expect(fault.cause).toBeNull()
    expect(said(fault)).toMatch(/its limit, from count = 100/)
  })

  it('is told apart from an overrun where comparing the data chose it', async () => {
    const ids = Float32Array.from({ length: 32 }, (_, nth) => (nth === 5 ? NaN : nth))
    const argmin = 'MOV R3, 0x7fffffff; FSETP.LT.AND P0, PT, R2, +INF, PT; @P0 MOV R3, R0'
    const { fault } = await crashOf(gather(argmin), { ids, table: ints() })
    expect(fault.cause).toMatchObject({ kind: 'index', value: '2147483647', confidence: 'derived' })
    expect(said(fault)).toMatch(/chosen by comparing values from ids\./)
  })

  it.each([
    ['a mask', 'SEL R3, R3, RZ, P0; IMAD.WIDE R6, R3, R1, $table; LDG.E R8, desc[UR4][R6.64]'],
    ['a guard', '@P0 IMAD.WIDE R6, R3, R1, $table; @P0 LDG.E R8, desc[UR4][R6.64]'],
  ])('is not said to be chosen by the data where that only decides %s', async (_, access) => {
    const code = `S2R R0, SR_TID.X; MOV R1, 0x4; IMAD.WIDE R4, R0, R1, $ids; LDG.E R2, desc[UR4][R4.64]
      ISETP.GT.AND P0, PT, R2, RZ, PT; IMAD R3, R0, $stride, RZ; ${access}; EXIT`
    const { fault } = await crashOf(code, { ids: ints(), table: ints(), stride: 17_000 })
    expect(said(fault)).toMatch(/Either the launch or a stride is too large/)
  })

  it('is not a search where a single mask lets a -1 through', async () => {
    const masked = 'ISETP.GT.AND P0, PT, R2, RZ, PT; MOV R3, $pad; SEL R3, R0, R3, P0'
    const { fault } = await crashOf(gather(masked), { ids: withOne(0), table: ints(), pad: -1 })
    expect(fault.cause).toMatchObject({ name: 'pad' })
  })

  it('stays the loaded value where a fixed clamp comes before a stride', async () => {
    const clamped = 'VIMNMX R3, R2, 0xfffff, PT; IMAD R3, R3, $stride, RZ'
    const { fault } = await crashOf(gather(clamped), { ids: withOne(90_000_000), table: ints(), stride: 64 })
    expect(fault.cause).toMatchObject({ name: 'ids[5]', confidence: 'derived' })
  })

  it('is not the input of a hash', async () => {
    const hashed = 'IMAD R3, R2, -0x61c8864f, RZ; MOV R9, $shift; SHF.R.U32.HI R3, RZ, R9, R3'
    const { fault } = await crashOf(gather(hashed), { ids: ints((nth) => nth + 1), table: ints(), shift: 8 })
    expect(fault.cause).toMatchObject({ name: 'shift', confidence: 'suspected' })
  })

  it('is the bound of a clamp that has replaced the loaded value', async () => {
    const given = { ids: withOne(90_000_000), table: ints(), last: 9_000_000 }
    const { fault } = await crashOf(gather('VIMNMX R3, R2, $last, PT'), given)
    expect(fault.cause).toMatchObject({ name: 'last', confidence: 'suspected' })
  })

  it('is never surer than its lane', async () => {
    const light = async (table) =>
      (await crashOf(gather(COPY), { ids: withOne(2 ** 30), table }, { isFull: false })).fault
    // Lanes that loaded something other than zeros cannot have faulted, which leaves one.
    expect(await light(ints())).toMatchObject({
      lane: 5,
      access: { confidence: 'derived' },
      cause: { confidence: 'derived' },
    })
    expect(await light(ints(() => 0))).toMatchObject({
      lane: 5,
      access: { confidence: 'suspected' },
      cause: { confidence: 'suspected' },
    })
  })

  it('is not taken to equal its remainder, if only the remainder is left in a register', async () => {
    const remainder = `IMAD.HI.U32 R3, R2, 0xcccccccd, RZ; SHF.R.U32.HI R3, RZ, 0x3, R3; IMAD R3, R3, -0xa, R2; MOV R2, RZ
      IMAD R3, R3, $stride, RZ`
    const given = { ids: withOne(1007, 0), table: ints(), stride: 400_000 }
    const { cause } = (await crashOf(gather(remainder), given, { isFull: false })).fault
    expect(cause?.value).not.toBe('7')
  })

  it('is not made up of two floats that lie side by side', async () => {
    const ids = Float32Array.from({ length: 32 }, (_, nth) => (nth === 0 ? 9_000_000 : 1))
    const code = `MOV R1, 0x4; IMAD.WIDE R4, RZ, R1, $ids; LDG.E R2, desc[UR4][R4.64]; LDG.E R9, desc[UR4][R4.64+0x4]
      F2I.TRUNC.NTZ R3, R2; F2I.TRUNC.NTZ R10, R9; IADD3 R3, R3, R10, RZ
      IMAD.WIDE R6, R3, R1, $table; LDG.E R8, desc[UR4][R6.64]; EXIT`
    const { cause } = (await crashOf(code, { ids, table: ints() })).fault
    expect([cause.name, Number(cause.value)]).toEqual(['ids[0]', 9_000_000])
  })

  it('is called a likely mark for padding if it is the largest integer', async () => {
    expect(said((await crashOf(gather(COPY), { ids: withOne(0x7fffffff), table: ints() })).fault)).toMatch(
      /largest 32-bit integer.*padding/,
    )
  })

  it.each([
    [true, { value: 'Infinity', confidence: 'derived' }],
    [false, { value: null, confidence: 'suspected' }],
  ])('is traced to the float that no integer can hold, with its register kept: %s', async (isKept, expected) => {
    const ids = Float32Array.from({ length: 32 }, (_, nth) => (nth === 5 ? Infinity : nth))
    const code = gather(`F2I.FLOOR.NTZ R3, R2; IADD3 R3, R3, 0x1, RZ; ${isKept ? 'NOP' : 'MOV R2, RZ'}`)
    const { fault } = await crashOf(code, { ids, table: ints() }, { isFull: isKept })
    expect(fault.cause).toMatchObject({ kind: 'index', name: 'ids[5]', ...expected })
    expect(said(fault)).toMatch(/became the largest integer/)
    expect(said(fault)).not.toMatch(/wrapped|unsigned/)
  })
})

describe('a coordinate that runs past its buffer', () => {
  /** Each block reads 32 rows of `table`, whose mapping holds 128. */
  const rows = (before, after = 'NOP') => `
    S2R R0, SR_TID.X; S2R R2, SR_CTAID.X; LEA R2, R2, R0, 0x5; ${before}
    IMAD R3, R2, $stride, RZ; MOV R1, 0x4; IMAD.WIDE R6, R3, R1, $table; LDG.E R8, desc[UR4][R6.64]; ${after}; EXIT`
  const TEST = 'ISETP.GE.AND P0, PT, R2, $count, PT; @P0 EXIT'
  const given = { table: ints(), stride: 4096 }

  it('is the last block, where nothing tests it', async () => {
    const { fault } = await crashOf(rows('NOP'), given, { block: 4 })
    expect(fault.cause).toMatchObject({
      kind: 'extent',
      name: 'blockIdx.x',
      value: '4',
      bound: null,
      confidence: 'derived',
    })
  })

  it('is not blamed where the block before it would fault too', async () => {
    expect((await crashOf(rows('NOP'), given, { block: 9 })).fault.cause).toBeNull()
  })

  it('has passed a bound that the kernel tests only later', async () => {
    const { fault } = await crashOf(rows('NOP', TEST), { ...given, count: 120 }, { block: 4, blocks: 9 })
    expect(fault.cause).toMatchObject({ kind: 'extent', bound: '120' })
    expect(said(fault)).toMatch(/is 128, which is not below count = 120.*mask is missing/)
  })

  it('is no cause where a test let it pass, and that limit is named', async () => {
    const { fault } = await crashOf(rows(TEST), { ...given, count: 500 }, { block: 4 })
    expect(fault.cause).toBeNull()
    expect(said(fault)).toMatch(/its limit, from count = 500/)
  })
})

describe('a value that may not be an index', () => {
  const HASH = 'IMAD R3, R3, -0x61c8864f, RZ; SHF.R.U32.HI R3, RZ, 0x8, R3'
  const faultOf = async (index, given) => (await crashOf(gather(index), { ids: ints(), table: ints(), ...given })).fault

  it('is not blamed, and neither is the launch, if it was loaded and then hashed', async () => {
    const fault = await faultOf(`${COPY}; ${HASH}`)
    expect(fault.cause).toBeNull()
    expect(said(fault)).not.toMatch(/the launch/)
  })

  it('is not hashed if large steps all lead one way', async () => {
    expect((await faultOf('IMAD R3, R2, 0x80000, RZ', { ids: withOne(3, 0) })).cause.name).toBe('ids[5]')
  })

  it('is blamed in spite of a clamp, if no argument is the bound', async () => {
    const clamp = 'VIMNMX R3, R3, 0xffffff, PT'
    expect((await faultOf(`${COPY}; ${clamp}`, { ids: withOne(90_000_000) })).cause.name).toBe('ids[5]')
    expect((await faultOf(`MOV R3, $first; ${clamp}`, { first: 90_000_000 })).cause.name).toBe('first')
  })
})

describe('the result of a search', () => {
  /** A search: sets R3 to the loaded value if that is 1, 2, 3 or 4, and otherwise to -1. */
  const FIND = `MOV R3, -0x1; ${[1, 2, 3, 4].map((key) => `ISETP.EQ.AND P0, PT, R2, 0x${key}, PT; @P0 MOV R3, 0x${key}`).join('; ')}`
  const faultOf = async (then, given, options) =>
    (await crashOf(gather(`${FIND}; ${then}`), { ids: ints(), table: ints(), ...given }, options)).fault
  const STRIDED = 'IMAD R3, R3, $stride, RZ'

  it('is blamed alone if nothing was found', async () => {
    const fault = await faultOf(STRIDED, { ids: withOne(9), stride: 64 })
    expect(fault.cause).toMatchObject({ name: null, value: '-1', confidence: 'derived' })
    expect(said(fault)).not.toMatch(/stride/)
  })

  it('is only suspected, with its stride, if it may be valid', async () => {
    const fault = await faultOf(STRIDED, { stride: 600_000 })
    expect(fault.cause).toMatchObject({ value: '1', confidence: 'suspected' })
    expect(said(fault)).toMatch(/With stride = 600,000/)
  })

  it('is still seen twenty choices later', async () => {
    const others = Array(20).fill('ISETP.GT.AND P1, PT, R0, 0x40, PT; @P1 MOV R3, RZ').join('; ')
    expect((await faultOf(others, { ids: withOne(9) })).cause).toMatchObject({ value: '-1', confidence: 'derived' })
  })

  it("is not blamed for an address that follows the block's index", async () => {
    const added = 'S2R R9, SR_CTAID.X; ISETP.GT.AND P0, PT, R2, RZ, PT; @P0 IMAD R3, R9, 0x80000, R3'
    expect((await faultOf(added, {}, { block: 3 })).cause).toBeNull()
  })
})

describe('the limit of an overrun', () => {
  const loop = (before, index) => `S2R R0, SR_TID.X; MOV R1, 0x4; MOV R2, RZ; ${before}; top:; ${index}
    IMAD.WIDE R6, R3, R1, $table; LDG.E R8, desc[UR4][R6.64]
    IADD3 R2, R2, 0x1, RZ; ISETP.LT.AND P0, PT, R2, $count, PT; @P0 BRA >top; EXIT`
  const SUM = 'MOV R3, $a; IADD3 R3, R3, $b, RZ; IADD3 R3, R3, $c, RZ'
  const PARTS = { a: 200_000, b: 200_000, c: 200_000 }
  const faultOf = async (code, given, options) =>
    (await crashOf(code, { ids: ints(() => 3), table: ints(), ...given }, options)).fault

  it("is the loop's and not the thread's, where the loop has moved the address", async () => {
    const code = loop('ISETP.GE.AND P0, PT, R0, $n, PT; @P0 EXIT', 'IMAD R3, R2, 0x8000, R0')
    const fault = await faultOf(code, { count: 100, n: 32 }, { runsOn: 6 })
    expect(said(fault)).toMatch(/its limit, from count = 100, is too large, or its stride is wrong/)
  })

  it('may be to blame instead of a stride that fails in the second round', async () => {
    const code = loop('MOV R3, RZ', 'IMAD R3, R2, $stride, RZ')
    const { cause } = await faultOf(code, { count: 100, stride: 9_000_000 }, { runsOn: 6 })
    expect(cause).toMatchObject({ name: 'stride', confidence: 'suspected' })
  })

  it('can be that of an argument in the address', async () => {
    const code = gather(`MOV R3, $a; ISETP.GE.AND P0, PT, R3, $n, PT; @P0 EXIT; ${SUM}`)
    expect(said(await faultOf(code, { ...PARTS, n: 300_000 }))).toMatch(/its limit, from n = 300,000/)
  })

  it.each([
    ["the loop's bound", 'count', true],
    ['a flag', 'n', false],
  ])('in the first round is named only if the test before the loop is of its bound: %s', async (_, tested, isNamed) => {
    const register = { count: 'R10', n: 'R11' }[tested]
    const guard = `MOV R10, $count; MOV R11, $n; ISETP.LT.AND P0, PT, ${register}, 0x1, PT; @P0 EXIT`
    const code = loop(guard, SUM).replace('R2, $count', 'R2, R10')
    const text = said(await faultOf(code, { ...PARTS, count: 100, n: 1 }))
    expect(text).toMatch(isNamed ? /its limit, from count = 100/ : /Either the launch or a stride/)
  })

  it('can be that of a counter which the run has lost', async () => {
    const code = `S2R R0, SR_TID.X; MOV R1, 0x4; IMAD.WIDE R4, R0, R1, $ids; MOV R2, RZ; top:; LDG.E R9, desc[UR4][R4.64]
      IADD3 R2, R2, 0x1, RZ; ISETP.LT.AND P0, PT, R2, R9, PT; MOV R9, RZ; @P0 BRA >top
      ISETP.GE.AND P0, PT, R2, $n, PT; @P0 EXIT; ${SUM}; IMAD.WIDE R6, R3, R1, $table; STG.E desc[UR4][R6.64], R0; EXIT`
    expect(said(await faultOf(code, { ...PARTS, n: 9 }, { isFull: false }))).toMatch(/its limit, from n = 9/)
  })
})

describe('a wrap of 32 bits', () => {
  it('is the cause where the offset was meant to be that large', async () => {
    const { fault } = await crashOf(
      gather('IMAD R3, R0, $stride, RZ; IMAD R3, R3, $stride, RZ'),
      { ids: ints(), table: ints(), stride: 50_000 },
      { isFull: false, warps: 64 },
    )
    expect(fault.cause).toMatchObject({ kind: 'overflow' })
  })

  it('is the cause also where the result is then shifted down', async () => {
    const { fault } = await crashOf(
      gather('IADD3 R3, R0, 0x440, RZ; IMAD R3, R3, $step, RZ; SHF.R.S32.HI R3, RZ, 0x10, R3'),
      { ids: ints(), table: ints(), step: 1_966_080 },
    )
    expect(fault.cause).toMatchObject({ kind: 'overflow', value: String(1093 * 1_966_080), confidence: 'derived' })
  })

  it('is not the cause where its result hardly moves the address', async () => {
    const jitter =
      'IADD3 R3, R0, 0x7, RZ; IMAD R3, R3, $seed, RZ; SHF.R.S32.HI R3, RZ, 0x1c, R3; IADD3 R3, R3, $first, RZ'
    const { fault } = await crashOf(gather(jitter), {
      ids: ints(),
      table: ints(),
      seed: 1_103_515_245,
      first: 900_000_000,
    })
    expect(fault.cause).toMatchObject({ kind: 'index', name: 'first' })
  })

  it('is not seen in the lower half of a 64-bit sum', async () => {
    const indexedWith = async (lower, upper) =>
      (
        await crashOf(
          `S2R R0, SR_TID.X; MOV R1, 0x4; ${lower}; ${upper}; IMAD.WIDE R6, RZ, R1, $table; LEA R12, P1, R10, R6, 0x2
          LEA.HI.X R13, R10, R7, R11, 0x2, P1; LDG.E R8, desc[UR4][R12.64]; EXIT`,
          { table: ints() },
        )
      ).fault.cause?.kind
    expect(await indexedWith('IADD3 R10, R0, -0x40, RZ', 'MOV R11, RZ')).toBe('overflow')
    expect(await indexedWith('IADD3 R10, P0, R0, -0x40, RZ', 'IADD3.X R11, RZ, RZ, RZ, P0, !PT')).not.toBe('overflow')
  })
})

describe('a finding on the faulting instruction', () => {
  const faultAt = (instruction, cause = null) => ({
    ...newFault('illegal-address', 'dump'),
    functionId: '0.0',
    offset: '0x40',
    instruction,
    cause,
  })
  const finding = (register) => [
    {
      rule: 'undefined-register',
      severity: 'error',
      functionId: '0.0',
      offsets: ['0x40'],
      registers: [register],
      message: '',
    },
  ]
  const STORE = 'STG.E desc[UR4][R2.64], R7'

  it('is the cause only if it explains the fault', () => {
    expect(withFindings(faultAt(STORE), finding('R3')).cause).toMatchObject({ kind: 'miscompile' })
    expect(withFindings(faultAt(STORE), finding('R7')).cause).toBeNull()
  })

  it('gives way to a cause that running the code has confirmed', () => {
    const kindWith = (confidence) =>
      withFindings(faultAt(STORE, newCause('index', confidence, null)), finding('R3')).cause.kind
    expect([kindWith('derived'), kindWith('suspected')]).toEqual(['index', 'miscompile'])
  })
})

describe('a loop that is still running', () => {
  const loop = (advance, relation = 'LT') =>
    `MOV R2, RZ; top:; ${advance}; ISETP.${relation}.AND P0, PT, R2, $count, PT; @P0 BRA >top; EXIT`
  const told = async (code, count, steps = 31) =>
    (await hangOf(code, { count }, steps)).map(({ text }) => text).join('\n')

  it('has its rounds counted', async () => {
    // Ten rounds of three instructions have been made.
    expect(await told(loop('IADD3 R2, R2, 0x4, RZ'), 4_000_000)).toMatch(/at most 999,98\d rounds left/)
    expect(await told(loop('IADD3 R2, R2, 0x1, RZ', 'NE'), -1)).toMatch(/at most 4,294,967,28\d rounds left/)
  })

  it('can never end if a round changes nothing', async () => {
    expect(await told(loop('IMAD R2, R2, 0x2, RZ'), 100)).toMatch(/can never leave the loop/)
  })

  it.each([
    ['warp', 'VOTE.ANY P0, P0'],
    ['block', 'BAR.RED.OR.DEFER_BLOCKING 0x0, P0; B2R.RESULT RZ, P0'],
  ])('is not judged by one thread where the %s votes', async (_, vote) => {
    // Each thread adds its own thread index to its counter, so thread 0's counter never changes while the others grow.
    const voting = (step, relation, guard) => `S2R R0, SR_TID.X; MOV R2, RZ; top:; IADD3 R2, R2, R0, ${step}
      ISETP.${relation}.AND P0, PT, R2, $count, PT; ${vote}; NOP; ${guard} BRA >top; EXIT`
    for (const steps of [30, 31, 32, 33]) {
      expect(await told(voting('RZ', 'GE', '@!P0'), 1_000_000, steps)).not.toMatch(/never/)
      expect(await told(voting('-0x20', 'GT', '@P0'), -1_000_000, steps)).not.toMatch(/rounds left/)
    }
  })

  it.each([
    ['a mask', 'LOP3.LUT R2, R2, 0xfff, RZ, 0xc0, !PT'],
    ['a guarded write', 'ISETP.EQ.AND P1, PT, R2, 0x1000, PT; @P1 MOV R2, RZ'],
    ['a write that a branch passes over', 'ISETP.NE.AND P1, PT, R2, 0x1000, PT; @P1 BRA >on; MOV R2, RZ; on:; NOP'],
  ])('has no derived count of rounds if %s can set its counter back', async (_, reset) => {
    const claims = await hangOf(loop(`IADD3 R2, R2, 0x1, RZ; ${reset}`), { count: 1_000_000 }, 31)
    expect(claims.filter(({ text, confidence }) => /rounds left/.test(text) && confidence === 'derived')).toEqual([])
  })

  it('is not called endless where memory decides', async () => {
    const code = `MOV R4, $flag; MOV R5, $flag+4; top:; LDG.E R2, desc[UR4][R4.64]; ISETP.EQ.AND P0, PT, R2, 0x1, PT; @P0 BRA >top; EXIT`
    expect((await hangOf(code, { flag: ints() }, 30)).map(({ text }) => text).join()).not.toMatch(/never|rounds left/)
  })
})

describe('a loop that swaps one word of global memory', () => {
  const toldOf = async (word, staysIf, scope = 'GPU') => {
    const code = `MOV R4, $word; MOV R5, $word+4; MOV R3, 0x${word}; top:; ATOMG.E.EXCH.STRONG.${scope} PT, R2, desc[UR4][R4.64], R3
      ISETP.${staysIf}.AND P0, PT, R2, RZ, PT; @P0 BRA >top; EXIT`
    return (await hangOf(code, { word: ints(() => word) }, 31)).map(({ text }) => text).join()
  }

  it('is a lock if it waits for 0, and otherwise a flag', async () => {
    expect(await toldOf(1, 'NE')).toMatch(/the holder of that lock/)
    expect(await toldOf(0, 'EQ')).toMatch(/only the host, a peer/)
  })

  it('is a flag at system scope, where the host can write it', async () => {
    expect(await toldOf(1, 'NE', 'SYS')).toMatch(/only the host, a peer/)
  })
})

describe('a loop that reads one word of shared memory', () => {
  const deadlockIn = async (test) => {
    const code = `MOV R3, 0x100000; STS [RZ], R3; MOV R2, RZ; top:; LDS R3, [RZ]; IADD3 R2, R2, 0x1, RZ
      ${test}; @P0 BRA >top; EXIT`
    const claims = await hangOf(code, {}, 31, new Uint8Array(Int32Array.of(0x100000).buffer))
    return claims.find(({ text }) => text.includes('deadlock'))?.confidence
  }
  const WAIT = 'ISETP.NE.AND P0, PT, R3, RZ, PT'

  it('is a deadlock if only another value there can end it', async () => {
    expect(await deadlockIn(WAIT)).toBe('derived')
  })

  it('is only suspected to be one if it gives up after some rounds', async () => {
    expect(await deadlockIn(`${WAIT}; ISETP.LT.AND P0, PT, R2, 0x100000, P0`)).toBe('suspected')
  })

  it('is no wait if that word is the bound of its counter', async () => {
    expect(await deadlockIn('ISETP.LT.AND P0, PT, R2, R3, PT')).toBeUndefined()
  })
})
