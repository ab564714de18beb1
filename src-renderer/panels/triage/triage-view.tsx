import type { ReactElement } from 'react'
import { counted, grouped, listingOffset } from '../../../analysis/model/format'
import type { TriageGroup, TriageMember, TriageReport, TriageRole } from '../../../analysis/model/triage'
import { openFiles } from '../../state/opening'
import { fileOfMember, useTriage } from '../../state/triage'
import { Facts, Link, Sign } from '../../ui/parts'
import { Split } from '../../ui/split'
import { type Column, Table } from '../../ui/table'
import { shortName } from '../../ui/words'
import { ClaimRow, UnknownRow, WarningRow } from '../verdict/rows'
import './triage.css'

const MOST_UNUSABLE = 20
const ROLE_MARKS = {
  culprit: 'fault',
  suspect: 'warning',
  bystander: 'wait',
  'no-crash': 'note',
} as const satisfies Record<TriageRole, string>

const GROUP_COLUMNS: Column<TriageGroup>[] = [
  {
    title: 'Role',
    width: '90px',
    cell: ({ role }) => (
      <>
        <Sign kind={ROLE_MARKS[role]} /> {role.replace('-', ' ')}
      </>
    ),
  },
  { title: 'Inputs', width: '44px', className: 'number', cell: ({ members }) => grouped(members.length) },
  { title: 'Crash', width: 'minmax(190px, 4fr)', cell: ({ headline }) => shortName(headline) },
  { title: 'At', width: '48px', className: 'mono', cell: ({ offset }) => offset && listingOffset(offset) },
  { title: 'Instruction', width: 'minmax(150px, 3fr)', className: 'mono', cell: ({ instruction }) => instruction },
  { title: 'Source', width: 'minmax(90px, 1.5fr)', className: 'mono', cell: ({ source }) => source },
]

/**
 * Opens a member of a triage group. A saved JSON report cannot be opened, so the inputs that it was made from are
 * opened instead, if they still exist.
 */
function openMember({ input, madeFrom }: TriageMember): void {
  // The report's author chose these paths, and Windows would open a network share for one that starts with two slashes.
  const local = madeFrom.filter((path) => !/^[/\\]{2}/.test(path))
  void openFiles(local.length > 0 ? local.map((path) => ({ path })) : [fileOfMember(input)], 'open')
}

const MEMBER_COLUMNS: Column<TriageMember>[] = [
  {
    title: 'Input',
    width: 'minmax(190px, 4fr)',
    className: 'mono triage-input',
    cell: (member) => (
      <Link title={`Open ${member.input}`} onClick={() => openMember(member)}>
        <span className="clip keeps-end">
          <bdi>{member.input}</bdi>
        </span>
      </Link>
    ),
  },
  { title: 'Cause', width: 'minmax(230px, 5fr)', cell: ({ why }) => why && <span title={why}>{why}</span> },
  { title: 'Time', width: 'minmax(90px, 1.5fr)', cell: ({ time }) => time },
  { title: 'GPU', width: 'minmax(90px, 1.5fr)', cell: ({ gpu }) => gpu },
]

function GroupDetails({ group }: { group: TriageGroup }): ReactElement {
  return (
    <>
      <div className="triage-facts">
        <Facts
          facts={[
            ['Crash', group.headline],
            ['Role', group.reason],
            ['Signature', <code key="signature">{`${group.signature}  ${group.signatureText}`}</code>],
          ]}
        />
      </div>
      <Table
        key={group.signature}
        label="Inputs of the group"
        items={group.members}
        columns={MEMBER_COLUMNS}
        initial={0}
        onOpen={openMember}
      />
    </>
  )
}

function focusGroups(view: HTMLElement | null): void {
  view?.querySelector<HTMLElement>('[role=listbox]')?.focus()
}

export function TriageView({
  report: { verdict, groups, unusable, passedOver },
}: {
  report: TriageReport
}): ReactElement {
  const chosen = useTriage((triage) => triage.group)
  const table = (
    <Table
      label="Groups of crashes"
      items={groups}
      columns={GROUP_COLUMNS}
      initial={chosen}
      onSelect={(group) => useTriage.setState({ group: groups.indexOf(group) })}
      onOpen={({ members }) => openMember(members[0]!)}
      empty="No file there shows a crash."
    />
  )
  const group = groups[chosen]
  return (
    <main className="pane grow" aria-label="Triage" ref={focusGroups}>
      <section className="verdict" aria-label="Verdict">
        <header>
          <Sign kind={ROLE_MARKS[groups[0]?.role ?? 'no-crash']} />
          <h1 className="clip" title={verdict.headline}>
            {verdict.headline}
          </h1>
          <span className="verdict-place dim clip">
            {passedOver > 0 && `${counted(passedOver, 'other file')} held no crash`}
          </span>
        </header>
        <ul tabIndex={0} aria-label="What is known">
          {verdict.claims.map((claim, index) => (
            <ClaimRow key={index} claim={claim} report={null} />
          ))}
          {verdict.unknowns.map((unknown, index) => (
            <UnknownRow key={index} unknown={unknown} />
          ))}
          {unusable.slice(0, MOST_UNUSABLE).map(({ input, reason }) => (
            <WarningRow key={input} text={reason.startsWith(input) ? reason : `${input}: ${reason}`} />
          ))}
          {unusable.length > MOST_UNUSABLE && (
            <WarningRow text={`${counted(unusable.length - MOST_UNUSABLE, 'more file')} could not be read.`} />
          )}
        </ul>
      </section>
      <Split
        id="triage"
        orientation="vertical"
        panes={[
          { id: 'groups', least: 80, content: table },
          group !== undefined && { id: 'members', size: '45%', least: 120, content: <GroupDetails group={group} /> },
        ]}
      />
    </main>
  )
}
