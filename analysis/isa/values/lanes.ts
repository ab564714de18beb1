import { type Output, outputs, type Reading, type Statement, understand } from './statement'

/** `SHFL p, d, value, lane, limits`. The limits hold the last lane that may be read, and a mask that splits the warp. */
export function shuffle(statement: Statement): Output[] {
  const mode = statement.oneOf('IDX', 'UP', 'DOWN', 'BFLY')
  understand(mode !== undefined)
  const [inRange, destination] = [statement.predicate(), statement.destination()]
  const [value, pick, limits] = [statement.value(), statement.value(), statement.value()]
  /** -1 if it is out of range. */
  function sourceLane(read: Reading): number {
    const [lane, step, segment] = [read.special('SR_LANEID'), pick(read, 0) & 31, (limits(read, 0) >> 8) & 31]
    const edge = (lane & segment) | (limits(read, 0) & 31 & ~segment)
    if (mode === 'UP') return lane - step >= edge ? lane - step : -1
    const from = mode === 'DOWN' ? lane + step : mode === 'BFLY' ? lane ^ step : (lane & segment) | (step & ~segment)
    return from <= edge ? from : -1
  }
  return [
    ...outputs(inRange, 1, (read) => Number(sourceLane(read) >= 0)),
    ...outputs(destination, 1, (read) => {
      const from = sourceLane(read)
      return from < 0 ? value(read, 0) : read.inLane(from, value)
    }),
  ]
}

export function vote(statement: Statement): Output[] {
  const mode = statement.oneOf('ANY', 'ALL', 'EQ')
  understand(mode !== undefined)
  const first = statement.optionalPredicate()
  const ballot = first ? null : statement.destination()
  const [verdict, flag] = [first ?? statement.predicate(), statement.flag()]
  const votes = (read: Reading): number[] => read.lanes().map((lane) => read.inLane(lane, flag) << lane)
  return [
    ...outputs(ballot, 1, (read) => votes(read).reduce((mask, bit) => mask | bit, 0)),
    ...outputs(verdict, 1, (read) => {
      const cast = votes(read)
      const [some, all] = [cast.some(Boolean), cast.every(Boolean)]
      return Number(mode === 'ANY' ? some : all || (mode === 'EQ' && !some))
    }),
  ]
}

const REDUCTIONS = {
  SUM: (a: number, b: number) => a + b,
  MIN: Math.min,
  MAX: Math.max,
  OR: (a: number, b: number) => a | b,
  XOR: (a: number, b: number) => a ^ b,
  AND: (a: number, b: number) => a & b,
}

export function reduce(statement: Statement): Output[] {
  const join = REDUCTIONS[statement.oneOf('SUM', 'MIN', 'MAX', 'OR', 'XOR') ?? 'AND']
  const signed = statement.has('S32')
  const destination = statement.destination()
  const value = statement.value()
  return outputs(destination, 1, (read) => {
    const [first = read.spoil(), ...rest] = read
      .lanes()
      .map((lane) => (signed ? read.inLane(lane, value) | 0 : read.inLane(lane, value)))
    return rest.reduce((all, next) => join(all, next), first)
  })
}

/** It chooses the lowest of the lanes that execute it. */
export function elect(statement: Statement): Output[] {
  const [isChosen, chosen, takesPart] = [statement.predicate(), statement.destination(), statement.flag()]
  const leader = (read: Reading): number => read.lanes().find((lane) => read.inLane(lane, takesPart)) ?? read.spoil()
  return [
    ...outputs(isChosen, 1, (read) => Number(leader(read) === read.special('SR_LANEID'))),
    ...outputs(chosen, 1, leader),
  ]
}
