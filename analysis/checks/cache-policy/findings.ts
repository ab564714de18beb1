import { hex } from '../../../parsers/bytes/hex'
import { groupBy, remember } from '../../../parsers/lazy'
import type { HintedAccess } from '../../../parsers/ptx/cache-hints'
import { parseInstruction } from '../../../parsers/sass/instruction'
import type { SassFunction } from '../../../parsers/sass/model'
import { ascending } from '../../../parsers/sorted'
import { registerLabel } from '../../isa/registers'
import type { Audit, Finding, FunctionPlace, PolicyUse } from '../../model/findings'
import { counted, listed, policyText } from '../../model/format'
import { isMadeFrom } from './accesses'
import { type Breakage, type Judgement, severityOf } from './judge'
import type { WrittenHints } from './ptx-pairing'

export const RULE = 'cache-policy'

const WAYS_OUT = [
  'Drop the L2::cache_hint from this cp.async; it affects only speed.',
  'Or keep the whole shared address in an ordinary register, by passing it through __shfl_sync to its own lane, say.',
  'Or build with another ptxas: the fault is known in 12.4 to 13.2, and reported as fixed in 13.4.',
]

export interface JudgedUse extends Judgement {
  use: PolicyUse
}

type BrokenUse = JudgedUse & { breakage: Breakage }

/** Reports the accesses whose cache policy is broken, with one finding for each cause. */
export function breakageFindings(fn: SassFunction, place: () => FunctionPlace, uses: readonly JudgedUse[]): Finding[] {
  const broken = uses.filter((use): use is BrokenUse => use.breakage !== null)
  return groupBy(broken, ({ breakage }) => `${breakage.cause} ${breakage.doubt}`).map((group) => {
    const { breakage } = group[0]!
    const isMiscompile = breakage.cause === 'field-left-zero'
    const ids = group.flatMap(({ access }) => (isMiscompile ? [access.upper - 1, access.upper] : [access.upper]))
    const registers = [...new Set(ids)].sort(ascending).map(registerLabel)
    return {
      ...place(),
      rule: RULE,
      severity: severityOf(breakage),
      offsets: group.map(({ use }) => use.offset),
      registers,
      related: strayEvidence(fn, group),
      message: isMiscompile
        ? miscompileMessage(fn, group)
        : `The cache policy is read from ${listed(registers)}, which no instruction has written by then.`,
      advice: isMiscompile ? WAYS_OUT : ['Drop the cache hint, or try another ptxas.'],
    }
  })
}

/**
 * Describes the shared base and the policy that ptxas computed. The policy and the registers are named only if they are
 * the same for the whole group.
 */
function whatWasBuilt(group: BrokenUse[]): string | null {
  if (group.some(({ breakage }) => breakage.strays.length === 0)) return null
  const names = new Set(
    group.map(({ use }) => (use.policy !== null || use.origin === 'parameter' ? ` (${policyText(use)})` : '')),
  )
  const policy = `the cache policy${names.size === 1 ? [...names].join() : ''}`
  const strays = group.flatMap(({ breakage }) => breakage.strays)
  const { base, upper } = strays[0]!
  return strays.every((stray) => stray.base === base)
    ? `put the shared base in ${registerLabel(base)} and ${policy} in ${registerLabel(upper)}`
    : `computed the shared base and ${policy}`
}

function miscompileMessage({ ptxas }: SassFunction, group: BrokenUse[]): string {
  const { doubt } = group[0]!.breakage
  const built = whatWasBuilt(group)
  const compiler = ptxas ? `ptxas ${ptxas}` : 'ptxas'
  const cause = built
    ? `it ${built}, but left the field that names both at zero`
    : 'it left the field that names the shared base and the cache policy at zero'
  if (doubt === null)
    return `${compiler} miscompiled a cp.async with a cache hint: ${cause}. So LDGSTS reads UR0 and UR1, which nothing has written; GPUs raise an illegal instruction on it.`
  const why =
    doubt === 'other-value'
      ? 'LDGSTS reads UR0 and UR1, which hold other values.'
      : 'Nothing seen writes UR1, but part of the function is missing or not understood.'
  return `${compiler} seems to have miscompiled a cp.async with a cache hint: ${cause}. ${why}`
}

function strayEvidence(fn: SassFunction, group: BrokenUse[]): Finding['related'] {
  const messages = new Map<number, string>()
  for (const { breakage, use } of group) {
    const lines = use.ptx?.createdAt ?? []
    const written = lines.length === 1 ? `, from createpolicy on line ${lines[0]} of the PTX` : ''
    const name = breakage.strays.length === 1 ? `: ${policyText(use)}${written}` : ''
    for (const { base, upper, baseWriter, upperWriter } of breakage.strays) {
      messages.set(baseWriter, `A shared base goes into ${registerLabel(base)}, and is never read.`)
      if (!messages.has(upperWriter)) messages.set(upperWriter, `A policy goes into ${registerLabel(upper)}${name}.`)
    }
  }
  return [...messages]
    .sort(([a], [b]) => a - b)
    .map(([index, message]) => ({ offset: hex(fn.instructions[index]!.offset), message }))
}

/**
 * Reports cache hints that are in the PTX but on no SASS instruction, although instructions of the same kind exist and
 * use the default descriptor.
 */
export function lostHintFinding(
  place: () => FunctionPlace,
  { source }: WrittenHints,
  lost: readonly HintedAccess[],
  offsets: readonly number[],
): Finding {
  const where = `${source.ptx.label}, from line ${lost[0]!.instruction.line}`
  return {
    ...place(),
    rule: RULE,
    severity: 'note',
    offsets: offsets.map(hex),
    registers: [],
    related: [],
    message: `No instruction has the policy of ${counted(lost.length, 'hinted access', 'hinted accesses')} in the PTX (${where}), and these of the same kind have none. ptxas removed the access or its hint, or the PTX is from another build.`,
    advice: [],
  }
}

const ADVICE_START = 'Compare with its healthy sibling '

/** Gives a key that is equal for the specialisations of one template, or the builds of one Triton kernel. */
export function familyOf({ functionName, arch }: FunctionPlace): string | null {
  const stem = functionName?.replace(/(?!\(anonymous namespace\))[<(].*/, '')
  return stem ? `${arch} ${stem}` : null
}

export function wantsSibling({ rule, severity }: Finding): boolean {
  return rule === RULE && severity !== 'note'
}

function isAsyncCopy({ instruction }: PolicyUse): boolean {
  return isMadeFrom(parseInstruction(instruction, 0)?.opcode ?? '', 'cp.async.cg')
}

/**
 * Adds advice to each broken function's finding that points to another function of its family, in which every hinted
 * LDGSTS gets its policy.
 */
export function addSiblings(audit: Audit): Audit {
  const unhealthy = new Set(
    audit.policies.filter(({ status }) => status !== 'paired').map(({ functionId }) => functionId),
  )
  const healthy = new Map<string | null, PolicyUse[]>()
  for (const use of audit.policies)
    if (isAsyncCopy(use) && !unhealthy.has(use.functionId)) remember(healthy, familyOf(use), () => []).push(use)
  healthy.delete(null)

  const findings = audit.findings.map((finding) => {
    const family = wantsSibling(finding) ? healthy.get(familyOf(finding)) : undefined
    const sibling = family?.find(({ module }) => module === finding.module) ?? family?.[0]
    if (!sibling) return finding
    const where = sibling.module === finding.module ? '' : ` in ${sibling.module}`
    const advice = `${ADVICE_START}${sibling.functionName}${where}, which has ${sibling.instruction} at ${sibling.offset}.`
    return { ...finding, advice: [...finding.advice.filter((each) => !each.startsWith(ADVICE_START)), advice] }
  })
  return { ...audit, findings }
}
