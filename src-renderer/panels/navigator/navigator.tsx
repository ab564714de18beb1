import type { ReactElement } from 'react'
import { baseName, listingOffset } from '../../../analysis/model/format'
import { CommandButton } from '../../commands/command-button'
import { useFindings } from '../../state/findings'
import { useFunctions } from '../../state/functions'
import { showFinding } from '../../state/navigation'
import { closeFile } from '../../state/opening'
import { useSession } from '../../state/session'
import { List } from '../../ui/list'
import { Section, Sign } from '../../ui/parts'
import { Split } from '../../ui/split'
import { shortName, sizeText } from '../../ui/words'
import { FunctionList } from './function-list'
import './navigator.css'

function Inputs(): ReactElement {
  const { request, report } = useSession()
  return (
    <Section title="Inputs" aside={<CommandButton id="add" label="Add…" quiet />}>
      <ul className="inputs">
        {request.files.map((file) => {
          const name = file.name ?? file.path
          const summary = report?.inputs.find((input) => input.name === name)
          return (
            <li key={file.path} title={[name, summary?.formats.join(', ')].filter(Boolean).join('\n')}>
              <span className="clip grow">{baseName(name)}</span>
              <span className="dim">{summary && sizeText(summary.size)}</span>
              <button className="dim" aria-label={`Close ${baseName(name)}`} onClick={() => void closeFile(file)}>
                ×
              </button>
            </li>
          )
        })}
      </ul>
    </Section>
  )
}

function FindingList(): ReactElement {
  const { findings, selected, isWhole } = useFindings()
  return (
    <section className="pane" aria-label="Findings">
      <header className="heading">
        <h2>
          Findings<span className="count">{findings.length}</span>
        </h2>
        {!isWhole && <CommandButton id="audit" label="Check all" quiet />}
      </header>
      <List
        label="Findings"
        items={findings}
        selected={selected ? findings.indexOf(selected) : -1}
        onSelect={(finding) => void showFinding(finding)}
        rowHeight={40}
        empty={isWhole ? 'None in any function.' : 'None in the functions checked so far.'}
      >
        {({ severity, rule, offsets, registers, functionName, message }) => (
          <div className="finding-row" title={message}>
            <Sign kind={severity} />
            <span className="clip">
              {rule} <span className="mono dim">{registers.join(' ')}</span>
            </span>
            <span className="mono dim clip">
              {offsets[0] && listingOffset(offsets[0])} {shortName(functionName ?? '')}
            </span>
          </div>
        )}
      </List>
    </section>
  )
}

export function Navigator(): ReactElement {
  const hasCode = useFunctions(({ modules }) => modules.length > 0)
  return (
    <nav className="pane navigator" aria-label="Inputs, functions and findings">
      <Inputs />
      {hasCode && (
        <Split
          id="navigator"
          orientation="vertical"
          panes={[
            { id: 'functions', least: 90, content: <FunctionList /> },
            { id: 'findings', size: '30%', least: 56, content: <FindingList /> },
          ]}
        />
      )}
    </nav>
  )
}
