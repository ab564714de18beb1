import type { SassFunction } from '../../../parsers/sass/model'
import { flowOf } from '../../flow/flow'
import { usesStack } from '../../isa/memory-uses'
import { registerId, type RegisterId, registersOfFile } from '../../isa/registers'
import type { Severity } from '../../model/findings'
import type { DescriptorRead } from './accesses'
import type { PolicyOrigins } from './origins'
import { decodePolicy, type Origin } from './policy-bits'

export interface Breakage {
  /** `field-left-zero` is the known miscompile of LDGSTS. */
  cause: 'field-left-zero' | 'never-written'
  /** Why the breakage is not proved. Null if it is proved. */
  doubt: 'partial-code' | 'other-value' | null
  strays: StrayPolicy[]
}

/** An access that has a policy, or should have one. */
export interface Judgement {
  access: DescriptorRead
  /** The origins of the policy that the access reads or, if the access is broken, was meant to read. */
  origins: Origin[]
  /** True if, on every path, the descriptor is a recognised policy or comes from a kernel argument. */
  isTraced: boolean
  breakage: Breakage | null
}

export function severityOf({ doubt }: Breakage): Severity {
  return doubt ? 'warning' : 'error'
}

/** Whether an access has no hint and reads the default descriptor on every path, as nearly all accesses do. */
export function isPlain(policyOrigins: PolicyOrigins, { index, upper, isHinted }: DescriptorRead): boolean {
  const { origins } = policyOrigins.of(index, upper)
  return !isHinted && origins.length > 0 && origins.every(({ kind }) => kind === 'default')
}

/** Judges an access's memory descriptor. Returns null if nothing shows that it differs from the default one. */
export function judge(fn: SassFunction, policyOrigins: PolicyOrigins, access: DescriptorRead): Judgement | null {
  const { origins, fromEntry, unsure } = policyOrigins.of(access.index, access.upper)
  const isPolicy = (origin: Origin): boolean =>
    origin.kind === 'parameter' || (origin.kind === 'built' && decodePolicy(origin.bits) !== null)
  const isUnwritten = origins.length === 0 && fromEntry
  const isProved = isUnwritten && !unsure && flowOf(fn).cfg.complete
  const broken = (breakage: Breakage): Judgement => ({
    access,
    origins: breakage.strays.flatMap((stray) => stray.origins).sort((a, b) => a.index - b.index),
    isTraced: false,
    breakage,
  })

  if (access.lower === null && access.upper === registerId('UR', 1)) {
    const strays = findStrayPolicies(fn, policyOrigins, access)
    if (isUnwritten) return broken({ cause: 'field-left-zero', doubt: isProved ? null : 'partial-code', strays })
    // A large kernel can use UR0 and UR1 for other values, so a write to them does not rule out the miscompile.
    if (strays.length > 0 && !origins.every((origin) => origin.kind === 'built' && isPolicy(origin)))
      return broken({ cause: 'field-left-zero', doubt: 'other-value', strays })
  }
  if (isProved && access.isHinted) return broken({ cause: 'never-written', doubt: null, strays: [] })

  const others = origins.filter(({ kind }) => kind !== 'default')
  // The default descriptor can be saved on the stack like any other value.
  const isReloaded = !access.isHinted && others.some(({ index }) => usesStack(fn.instructions[index]!, 'read'))
  const hasDefault = others.length < origins.length || isReloaded
  // A fragment may lack the load of the default descriptor.
  const isExplicit = access.isHinted || (others.length > 0 && fn.complete)
  if (!others.some(isPolicy) && (hasDefault || !isExplicit)) return null
  return { access, origins: others, isTraced: others.length > 0 && others.every(isPolicy) && !unsure, breakage: null }
}

/**
 * A pair of uniform registers that holds a shared base and a policy, and that a miscompiled LDGSTS should have read.
 */
export interface StrayPolicy {
  base: RegisterId
  upper: RegisterId
  /** The index of the instruction that last wrote `base`. `upperWriter` is the same for `upper`. */
  baseWriter: number
  upperWriter: number
  origins: Origin[]
}

/**
 * Looks for a uniform register that is written and never read, which would be the shared base, with a policy in the
 * next register. All such pairs are returned, since any of them could be the intended one.
 */
function findStrayPolicies(fn: SassFunction, policyOrigins: PolicyOrigins, access: DescriptorRead): StrayPolicy[] {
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
    const { origins } = policyOrigins.of(access.index, upper)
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
