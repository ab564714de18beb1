import { expect, it } from 'vitest'
import { Random } from '../../scripts/random'

const sequenceOf = (seed) => new Random(BigInt(seed)).bits(128)

it('gives each seed a sequence of its own, and the same one every time', () => {
  const sequences = Array.from({ length: 1000 }, (_, seed) => sequenceOf(seed))
  expect(new Set(sequences).size).toBe(1000)
  expect(sequences).not.toContain(0n)
  expect(sequenceOf(7)).toBe(sequences[7])
})
