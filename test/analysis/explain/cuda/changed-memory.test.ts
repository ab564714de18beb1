import fc from 'fast-check'
import { expect, it } from 'vitest'
import { crashOf } from '../../../helpers/simulated-dump'

const hex = (number) => `0x${number.toString(16)}`

/** Each takes the index in R2, and leaves what is made of it there. Some keep a trace of it in another register. */
const step = fc.oneof(
  fc.constant('IMAD R2, R2, $width, RZ'),
  fc.constant('IMAD R2, R2, $width, R0'),
  fc.constant('IADD3 R2, R2, R9, RZ'),
  fc.integer({ min: 1, max: 99 }).map((more) => `IADD3 R2, R2, ${hex(more)}, RZ`),
  fc.constant('SHF.R.U32.HI R2, RZ, 0x1, R2'),
  fc.constant('LOP3.LUT R2, R2, 0xfffffffc, RZ, 0xc0, !PT'),
  fc.constant('MOV R10, R2'),
  fc.constant('IADD3 R11, R2, R0, RZ'),
  fc.constant('SHF.R.U32.HI R12, RZ, 0x4, R2'),
  fc.constant('STS [R13], R2; LDS R2, [R13]'),
)
const access = fc.constantFrom(
  'LDG.E R6, desc[UR4][R6.64]',
  'LDG.E R7, desc[UR4][R6.64]',
  'LDG.E R14, desc[UR4][R6.64]',
  'STG.E desc[UR4][R6.64], R0',
)
const clobbered = fc.subarray([2, 4, 6, 7, 8, 9, 10, 11, 12])

/** `table[f(ids[i])]`, where `i` is the thread's index or is itself loaded, and `f` can add another loaded value. */
const kernelOf = ({ steps, access, clobbered, isIndirect }) => `
  S2R R0, SR_TID.X; IMAD.SHL.U32 R13, R0, 0x4, RZ; MOV R1, 0x4
  IMAD.WIDE R4, R0, R1, $order; ${isIndirect ? 'LDG.E R8, desc[UR4][R4.64]' : 'MOV R8, R0'}
  IMAD.WIDE R4, R0, R1, $bias; LDG.E R9, desc[UR4][R4.64]
  IMAD.WIDE R4, R8, R1, $ids; LDG.E R2, desc[UR4][R4.64]
  ${steps.join(';')}
  IMAD.WIDE.U32 R6, R2, R1, $table; ${access}
  ${clobbered.map((register) => `S2R R${register}, SR_LANEID`).join(';')}
  EXIT`

const change = fc.record({
  array: fc.constantFrom('ids', 'ids', 'bias', 'order'),
  isCulprits: fc.boolean(),
  other: fc.nat(31),
  to: fc.oneof(fc.nat(31), fc.integer({ min: 1e6, max: 1e8 }), fc.constantFrom('up', 'down')),
})

it('never derives a wrong cause, whatever happens to memory between the load and the dump', async () => {
  const counts = { derived: 0, derivedDespiteChange: 0, suspected: 0 }
  const planted = fc.record({
    steps: fc.array(step, { maxLength: 3 }),
    access,
    clobbered,
    isIndirect: fc.boolean(),
    lane: fc.nat(31),
    value: fc.integer({ min: 5e6, max: 1e8 }),
    width: fc.integer({ min: 2, max: 3 }),
    changes: fc.array(change, { maxLength: 3 }),
  })
  await fc.assert(
    fc.asyncProperty(planted, async (plan) => {
      const { lane, value, width, changes, isIndirect } = plan
      const filled = (valueOf) => Int32Array.from({ length: 32 }, (_, nth) => valueOf(nth))
      const arrays = {
        order: filled((nth) => 31 - nth),
        bias: filled((nth) => nth % 5),
        ids: filled((nth) => 3 * nth),
        table: filled(() => 1),
      }
      const element = isIndirect ? 31 - lane : lane
      arrays.ids[element] = value
      function afterwards() {
        for (const { array, isCulprits, other, to } of changes) {
          const at = !isCulprits ? other : array === 'ids' ? element : lane
          arrays[array][at] = typeof to === 'number' ? to : arrays[array][at] + (to === 'up' ? 1 : -1)
        }
      }
      const { fault, truth } = await crashOf(kernelOf(plan), { ...arrays, width }, { runsOn: 20, afterwards })
      expect(truth.lanes).toEqual([lane])
      if (fault.access?.confidence === 'derived')
        expect([fault.lane, BigInt(fault.access.address)]).toEqual([lane, truth.address])
      if (fault.cause?.confidence === 'suspected') counts.suspected++
      if (fault.cause?.confidence !== 'derived') return
      expect(fault.cause).toMatchObject({ kind: 'index', value: String(value) })
      expect([`ids[${element}]`, 'ids[?]']).toContain(fault.cause.name)
      counts[arrays.ids[element] === value ? 'derived' : 'derivedDespiteChange']++
    }),
    { seed: 23, numRuns: 200 },
  )
  for (const count of Object.values(counts)) expect(count).toBeGreaterThan(10)
})
