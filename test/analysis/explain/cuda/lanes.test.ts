import { describe, expect, it } from 'vitest'
import { bufferAt, crashOf, hangOf } from '../../../helpers/simulated-dump'

// These are the rules for a dump without memory, which does not say what is mapped. Each buffer has 2 MiB of its own.

const WORDS_MAPPED = 2 ** 19
const LIGHT = { isFull: false }
const ints = (valueOf = () => 0, length = 32) => Int32Array.from({ length }, (_, nth) => valueOf(nth))
const said = ({ claims }) => claims.map(({ text }) => text).join('\n')
const guilty = ({ lanes }) => lanes.filter(({ status }) => status === 'culprit').map(({ lane }) => lane)

const LOAD_ID = 'S2R R0, SR_TID.X; MOV R1, 0x4; IMAD.WIDE R4, R0, R1, $ids; LDG.E R2, desc[UR4][R4.64]'
const SCATTER = `${LOAD_ID}; IMAD.WIDE R6, R2, R1, $table; STG.E desc[UR4][R6.64], R0; EXIT`
const GATHER = `${LOAD_ID}; IMAD.WIDE R6, R2, R1, $table; LDG.E R8, desc[UR4][R6.64]; EXIT`

describe('the lane that is blamed', () => {
  it.each([
    ['stands far from the rest', (nth) => (nth === 9 ? 2 ** 28 : nth), /far from the other lanes/, 'suspected'],
    ['is past an edge that the warp straddles', (nth) => WORDS_MAPPED - 30 + nth, /2 MiB boundary/, 'suspected'],
    ['shares its 2 MiB with all the others', (nth) => 2 ** 28 + nth, /same 2 MiB/, 'derived'],
    ['shares its very address with them', () => 2 ** 28, /only one that can have faulted/, 'derived'],
  ])('%s', async (_, idOf, reason, confidence) => {
    const { fault, truth } = await crashOf(SCATTER, { ids: ints(idOf), table: ints() }, LIGHT)
    expect(guilty(fault)).toEqual(truth.lanes)
    expect(said(fault)).toMatch(reason)
    expect(fault.access.confidence).toBe(confidence)
  })

  it('is one of the few that loaded zeros, where the addresses tell nothing', async () => {
    const ids = ints((nth) => (nth === 3 ? 5 * WORDS_MAPPED : nth === 20 ? 7 * WORDS_MAPPED : nth * 16_000))
    const table = ints(() => 1, WORDS_MAPPED)
    const { fault, truth } = await crashOf(GATHER, { ids, table }, LIGHT)
    expect(guilty(fault)).toEqual(truth.lanes)
    expect(said(fault)).toMatch(/gave zeros/)
  })

  it('is none, where nothing sets any apart', async () => {
    const { fault } = await crashOf(SCATTER, { ids: ints((nth) => nth * 100_000), table: ints() }, LIGHT)
    expect([fault.thread, fault.cause]).toEqual([null, null])
  })

  it('is the one that stands apart, where a dump with memory lacks all that the warp points to', async () => {
    // The simulation takes every lane to fault. On a GPU, the table would be memory that the dump leaves out.
    const { fault } = await crashOf(SCATTER, { ids: ints((nth) => (nth === 9 ? 2 ** 28 : nth)), table: bufferAt(5) })
    expect([guilty(fault), fault.access.confidence]).toEqual([[9], 'suspected'])
  })
})

describe('the round of a loop that ran on after its fault', () => {
  /** In round R2, each lane stores at the element that some code leaves in R3. */
  const loop = (index) => `
    S2R R0, SR_TID.X; MOV R1, 0x4; MOV R2, RZ; top:; ${index}; IMAD.WIDE R6, R3, R1, $table; STG.E desc[UR4][R6.64], R0
    IADD3 R2, R2, 0x1, RZ; ISETP.LT.AND P0, PT, R2, 0x400, PT; @P0 BRA >top; EXIT`
  const STEPPED = 'LEA R3, R2, R0, 0x5; IADD3 R3, R3, $first, RZ'
  const ONE_WILD = 'ISETP.EQ.AND P1, PT, R2, 0x6, PT; MOV R3, R0; @P1 IADD3 R3, R0, $first, RZ'

  it.each([
    ['is the first that the dump shows to be bad', STEPPED, WORDS_MAPPED - 320, true, 'derived'],
    ['is the first of all, if all are in the same 2 MiB', STEPPED, 2 ** 28, false, 'derived'],
    ['is the one that stands out', ONE_WILD, 2 ** 30, false, 'suspected'],
    ['is the first past the edge that the addresses cross', STEPPED, WORDS_MAPPED - 320, false, 'suspected'],
  ])('%s', async (_, index, first, isFull, confidence) => {
    const { fault, truth } = await crashOf(loop(index), { table: ints(), first }, { isFull, runsOn: 30 })
    expect(fault.access).toMatchObject({ address: `0x${truth.address.toString(16)}`, confidence })
  })

  it('is only suspected if the earliest that is looked at is bad already', async () => {
    const { fault } = await crashOf(loop(STEPPED), { table: ints(), first: WORDS_MAPPED - 320 }, { runsOn: 5_000 })
    expect(fault.access.confidence).toBe('suspected')
  })
})

describe('the element that a bad index came from', () => {
  const ids = ints((nth) => (nth === 10 ? 2 ** 28 : 1), 64)

  it('counts in 8 bytes where only the lower half of each is loaded', async () => {
    const code = GATHER.replace('IMAD.WIDE R4, R0, R1, $ids', 'MOV R9, 0x8; IMAD.WIDE R4, R0, R9, $ids')
    expect((await crashOf(code, { ids, table: ints() })).fault.cause).toMatchObject({ name: 'ids[5]' })
  })

  it('is named without its value, once the load has overwritten its own address', async () => {
    const code = `${LOAD_ID}; IMAD.WIDE R2, R2, R1, $table; LDG.E.64 R2, desc[UR4][R2.64]; EXIT`
    const { fault } = await crashOf(code, { ids: ints((nth) => (nth === 10 ? 2 ** 28 : 2)), table: ints() }, LIGHT)
    expect(fault.cause).toMatchObject({ name: 'ids[?]', value: null, confidence: 'suspected' })
  })
})

describe('the value that a spinning thread has read', () => {
  const spin = (afterTest) => `
    MOV R4, $flag; MOV R5, $flag+4; top:; LDG.E.STRONG.GPU R2, desc[UR4][R4.64]; ${afterTest}; @P0 BRA >top; EXIT`
  const told = async (test, flag) => (await hangOf(spin(test), { flag }, 37)).map(({ text }) => text).join('\n')

  it('is the one in its register', async () => {
    expect(
      await told(
        'ISETP.NE.AND P0, PT, R2, 0x9, PT; NOP',
        ints(() => 4),
      ),
    ).toMatch(/is 4\. .* waits for it to be 9/)
  })

  it('is the only one that keeps it spinning, where that register is overwritten', async () => {
    expect(
      await told(
        'ISETP.EQ.AND P0, PT, R2, 0x7, PT; MOV R2, RZ',
        ints(() => 7),
      ),
    ).toMatch(/is 7\. .* waits for it to change/)
  })
})
