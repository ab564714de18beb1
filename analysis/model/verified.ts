import { present } from '../../parsers/lazy'
import type { Finding, Verified } from './findings'
import { counted, dim3Text, grouped } from './format'
import type { Report } from './report'

/** The percentage of a kernel's instructions that ran in launches on which its PTX and SASS agreed. */
export const shareOf = ({ covered, instructions }: Verified): number =>
  Math.floor((100 * covered) / (instructions || 1))

export const reachText = (row: Verified): string =>
  `${shareOf(row)}% of ${grouped(row.instructions)} instructions, in ${counted(row.launches, 'launch', 'launches')}`

export function witnessLines({ witness }: Finding): string[] {
  if (!witness) return []
  const { grid, block, cluster, reads } = witness
  return present([
    `Launch: grid ${dim3Text(grid)}, block ${dim3Text(block)}, ${cluster ? `cluster ${dim3Text(cluster)}, ` : ''}arguments ${witness.arguments.join(', ') || 'none'}`,
    reads.length > 0 && `Memory: ${reads.map(({ name, value }) => `${name} = ${value}`).join(', ')}`,
  ])
}

/** `damaged` is the number of parts of the input that could not be read. */
export function verifyHeadline(verified: readonly Verified[], damaged = 0): string {
  const [differs, same, unchecked] = (['differs', 'same', 'unchecked'] as const).map(
    (outcome) => verified.filter((each) => each.outcome === outcome).length,
  ) as [number, number, number]
  const compared = counted(differs + same, 'kernel')
  return present([
    differs > 0
      ? `The SASS differs from its PTX in ${same > 0 ? `${grouped(differs)} of ` : ''}${compared}`
      : same > 0
        ? `No difference found in ${compared}`
        : 'Nothing could be compared',
    unchecked > 0 && `${counted(unchecked, 'kernel')} unchecked`,
    damaged > 0 && `${counted(damaged, 'part')} of the input could not be read`,
  ]).join('; ')
}

/**
 * Merges new `verify` results into a report. A kernel that has a witness from a crash counts as `differs`, whatever
 * generated launches show. A `same` or `differs` that was saved in a case is kept too, because the case may lack the
 * PTX to reproduce it.
 */
export function mergeVerified(
  { verified = [], findings }: Pick<Report, 'verified' | 'findings'>,
  added: readonly Verified[],
): Verified[] {
  const hasRow = new Set(verified.map(({ functionId }) => functionId))
  const blamed = findings
    .filter(({ witness, functionId }) => witness && !hasRow.has(functionId))
    .map(({ function: name, functionName, functionId, arch, module }): Verified => {
      const place = { function: name, functionName, functionId, arch, module }
      return { ...place, outcome: 'differs', reason: null, instructions: 0, covered: 0, launches: 0 }
    })
  const earlier = [...verified, ...blamed]
  const settled = new Set(earlier.flatMap(({ outcome, functionId }) => (outcome === 'unchecked' ? [] : functionId)))
  const fresh = added.filter(({ functionId }) => !settled.has(functionId))
  const replaced = new Set(fresh.map(({ functionId }) => functionId))
  return [...earlier.filter(({ functionId }) => !replaced.has(functionId)), ...fresh]
}
