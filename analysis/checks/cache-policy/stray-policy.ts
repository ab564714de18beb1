import type { SassFunction } from '../../../parsers/sass/model'
import { flowOf } from '../../flow/flow'
import { type RegisterId, registersOfFile } from '../../semantics/registers'
import type { Access } from './accesses'
import { decodePolicy } from './policy-bits'
import type { Origin, Tracer } from './tracer'

/** The registers that a miscompiled LDGSTS should have named. */
export interface StrayPolicy {
  base: RegisterId
  upper: RegisterId
  /** The instructions that last wrote each. */
  baseWriter: number
  upperWriter: number
  origins: Origin[]
}

/** Looks for a shared base that nothing reads, with a policy in the register after it. Of several, any could be meant. */
export function findStrayPolicies(fn: SassFunction, tracer: Tracer, access: Access): StrayPolicy[] {
  const flow = flowOf(fn)
  const writerOf = (register: RegisterId): number | undefined =>
    flow.definitionsOf(access.index, register).indices.at(-1)
  const isUnread = (writer: number, register: RegisterId): boolean => flow.usesOf(writer, register).length === 0
  const candidates: StrayPolicy[] = []
  const uniform = registersOfFile('UR')
  for (let at = 2; at + 1 < uniform.length; at += 2) {
    const [base, upper] = [uniform[at]!, uniform[at + 1]!]
    const baseWriter = writerOf(base)
    const upperWriter = baseWriter === undefined ? undefined : writerOf(upper)
    if (baseWriter === undefined || upperWriter === undefined || baseWriter === upperWriter) continue
    if (!isUnread(baseWriter, base)) continue
    const { origins } = tracer.trace(access.index, upper)
    const isPolicy = origins.every((origin) => origin.kind === 'built' && decodePolicy(origin.bits))
    if (
      origins.length > 0 &&
      origins.every(({ kind }) => kind !== 'default') &&
      (isPolicy || isUnread(upperWriter, upper))
    )
      candidates.push({ base, upper, baseWriter, upperWriter, origins })
  }
  return candidates
}
