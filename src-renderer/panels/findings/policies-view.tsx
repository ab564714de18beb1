import type { ReactElement } from 'react'
import type { PolicyUse } from '../../../analysis/model/findings'
import { baseName, listingOffset, policyText, sourcePlace } from '../../../analysis/model/format'
import { goTo } from '../../state/code'
import { useFindings } from '../../state/findings'
import { usePreferences } from '../../state/preferences'
import { Facts, Link } from '../../ui/parts'
import { type Column, Table } from '../../ui/table'
import { shortName } from '../../ui/words'
import { FindingDetails, OffsetLinks } from './finding-details'

const STATUS_SIGNS = { paired: '✓', broken: '✕', unknown: '?' }

const COLUMNS: Column<PolicyUse>[] = [
  {
    title: 'Pair',
    width: '74px',
    cell: ({ status }) => <span className={`toned is-${status}`}>{`${STATUS_SIGNS[status]} ${status}`}</span>,
  },
  { title: 'Policy', width: 'minmax(76px, 1fr)', cell: policyText },
  {
    title: 'PTX lines',
    width: '70px',
    className: 'mono',
    help: 'Of createpolicy, and of the access that uses it',
    cell: ({ ptx }) => (ptx ? `${ptx.createdAt.join(',') || '–'} → ${ptx.usedAt.join(',')}` : '–'),
  },
  {
    title: 'SASS',
    width: 'minmax(0, 4fr)',
    className: 'mono',
    cell: ({ offset, instruction }) => `${listingOffset(offset)} ${instruction}`,
  },
  {
    title: 'Function',
    width: 'minmax(0, 2fr)',
    className: 'mono',
    cell: ({ functionName }) => shortName(functionName ?? ''),
  },
]

function show({ functionId, offset, ptx }: PolicyUse): Promise<void> {
  if (ptx) usePreferences.setState(({ sidePane }) => ({ sidePane: sidePane === 'both' ? 'both' : 'ptx' }))
  return goTo(functionId, offset)
}

function PolicyDetails({ use }: { use: PolicyUse }): ReactElement {
  const { functionId, offset, builtAt, value, ptx } = use
  const causes = useFindings((state) => state.findings).filter(
    (finding) =>
      finding.rule === 'cache-policy' && finding.functionId === functionId && finding.offsets.includes(offset),
  )
  const source = ptx?.source ? `, from ${sourcePlace(ptx.source)}` : ''
  return (
    <div className="stack">
      <Facts
        facts={[
          [
            'Access',
            <Link key="access" onClick={() => show(use)}>
              Show {listingOffset(offset)}
              {ptx && ' beside its PTX'}
            </Link>,
          ],
          ['Descriptor', value && <code>{value}</code>],
          ['Built at', builtAt.length > 0 && <OffsetLinks functionId={functionId} places={builtAt} />],
          [
            'PTX',
            ptx
              ? `${baseName(ptx.module)}${source}`
              : 'None is open. Add it to see the createpolicy behind each access.',
          ],
        ]}
      />
      {causes.map((finding, index) => (
        <FindingDetails key={index} finding={finding} />
      ))}
    </div>
  )
}

export function PoliciesView(): ReactElement {
  const policies = useFindings((state) => state.policies)
  return (
    <Table
      label="Accesses with a cache policy"
      items={policies}
      columns={COLUMNS}
      initial={Math.max(
        0,
        policies.findIndex(({ status }) => status === 'broken'),
      )}
      onOpen={(use) => void show(use)}
      details={(use) => <PolicyDetails use={use} />}
    />
  )
}
