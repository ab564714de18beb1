import { lazy, remember } from '../../parsers/lazy'
import type { SassFunction } from '../../parsers/sass/model'
import { effectTableOf } from '../isa/effect-table'
import type { Audit, Coverage } from '../model/findings'
import { cachePolicy } from './cache-policy'
import { canBeChecked, type Check, type CheckContext } from './check'
import { misalignedStack } from './misaligned-stack'
import { unconvergedWarp } from './unconverged-warp'
import { undefinedRegisters } from './undefined-register'

const CHECKS: readonly Check[] = [undefinedRegisters, cachePolicy, unconvergedWarp, misalignedStack]

/** Runs every check. The result is plain data, so it can cross between threads. */
export function checkFunction(fn: SassFunction, { place, ptx }: CheckContext): Audit {
  const context = { place: lazy(place), ptx }
  const results = CHECKS.map((check) => ({ rules: check.rules, ...check.run(fn, context) }))
  const unknownInstructions = effectTableOf(fn).unknown.length
  return {
    findings: results.flatMap(({ findings }) => findings),
    policies: results.flatMap(({ policies }) => policies ?? []),
    coverage: {
      functions: 1,
      instructions: fn.instructions.length,
      unknownInstructions,
      unanalysedFunctions: Number(!canBeChecked(fn) || 2 * unknownInstructions > fn.instructions.length),
    },
    checks: results.flatMap(({ rules, blindSpots }) => rules.map((rule) => ({ rule, blindSpots }))),
  }
}

export function combineAudits(audits: readonly Audit[]): Audit {
  const total = (count: keyof Coverage): number => audits.reduce((sum, { coverage }) => sum + coverage[count], 0)
  const blindSpots = new Map<string, Set<string>>()
  for (const run of audits.flatMap(({ checks }) => checks)) {
    const known = remember(blindSpots, run.rule, () => new Set())
    for (const spot of run.blindSpots) known.add(spot)
  }
  const combined: Audit = {
    findings: audits.flatMap(({ findings }) => findings),
    policies: audits.flatMap(({ policies }) => policies),
    coverage: {
      functions: total('functions'),
      instructions: total('instructions'),
      unknownInstructions: total('unknownInstructions'),
      unanalysedFunctions: total('unanalysedFunctions'),
    },
    checks: [...blindSpots].map(([rule, spots]) => ({ rule, blindSpots: [...spots] })),
  }
  return CHECKS.reduce((audit, check) => check.acrossFunctions?.(audit) ?? audit, combined)
}
