import { type ReactElement, useEffect } from 'react'
import type { FunctionId } from '../../../analysis/model/claims'
import type { Finding } from '../../../analysis/model/findings'
import { dim3Text, grouped, listingOffset } from '../../../analysis/model/format'
import type { Side, WitnessView } from '../../../analysis/views/witness'
import type { WitnessValue } from '../../../analysis/views/witness-steps'
import { CommandButton } from '../../commands/command-button'
import { useAnswer } from '../../engine/ask'
import { useViews } from '../../state/views'
import { chooseStep, followedMark, OTHER_SIDE, selectSassStep, shownSteps, showWitness } from '../../state/witness'
import { List } from '../../ui/list'
import { Answered, Empty, Link } from '../../ui/parts'

const ROW_HEIGHT = 20
const SIDE_NAMES = { ptx: 'PTX', sass: 'SASS' }

interface Props {
  functionId: FunctionId
  view: WitnessView
}

const valueText = ({ value, isSure }: WitnessValue): string =>
  value === null ? 'unknown' : value + (isSure ? '' : '~')

function Values({ values, sign }: { values: WitnessValue[]; sign: string }): ReactElement[] {
  return values.map((each, nth) => (
    <code key={nth}>
      <span className="dim">{`${each.name} ${sign}`}</span> {valueText(each)}
    </code>
  ))
}

/** The steps of one side, and under them what the selected one read and wrote. */
function SideRun({ functionId, view, side }: Props & { side: Side }): ReactElement {
  const { thread, steps, count, omitted, parting, effect } = view[side]
  const shown = shownSteps(view, useViews())
  const [at, leader] = [shown[side], view[shown.side].steps[shown[shown.side]]]
  const hasNoCounterpart = shown.side !== side && leader?.counterpart === null
  const step = steps[at]
  return (
    <section className="pane witness-side" aria-label={`${SIDE_NAMES[side]} run`} data-leads={shown.side === side}>
      <header className="heading">
        <h2>
          {SIDE_NAMES[side]}
          {thread.join() !== view.sass.thread.join() && `, thread ${dim3Text(thread)}`}
        </h2>
        <span className="dim clip">
          {hasNoCounterpart && `none matches the ${SIDE_NAMES[OTHER_SIDE[side]]} step; `}
          step {grouped(omitted + at + 1)} of {grouped(count)}
        </span>
      </header>
      <List
        label={`${SIDE_NAMES[side]} steps`}
        items={[...steps.keys()]}
        selected={at}
        rowHeight={ROW_HEIGHT}
        centres
        onSelect={(chosen) => chooseStep(functionId, view, side, chosen)}
        empty="The thread did not run."
      >
        {(nth) => {
          const { place, text, results, isGuardedOff } = steps[nth]!
          return (
            <div className={isGuardedOff ? 'witness-step mono dim' : 'witness-step mono'} data-parts={nth === parting}>
              <span className="toned is-error" title={nth === parting ? 'The two sides part here' : undefined}>
                {nth === parting ? '✕' : nth === effect && '↳'}
              </span>
              <span className="dim number">{side === 'ptx' ? place : listingOffset(place)}</span>
              <span className="clip" title={text}>
                {text}
              </span>
              <span className="witness-result">{results[0] && valueText(results[0])}</span>
            </div>
          )
        }}
      </List>
      <div className="witness-values" role="group" aria-label={`${SIDE_NAMES[side]} values`}>
        {step && (
          <>
            <Values values={step.results} sign="←" />
            <Values values={step.reads} sign="=" />
            {step.isGuardedOff && <span className="dim">Its guard was off.</span>}
          </>
        )}
      </div>
    </section>
  )
}

function BothRuns({ finding, view }: { finding: Finding; view: WitnessView }): ReactElement {
  const { functionId } = finding
  const { thread, blockIndex } = view.sass
  const { sass } = shownSteps(view, useViews())
  const isWitness = [thread, blockIndex].join() === [finding.witness!.thread, finding.witness!.blockIndex].join()
  const role = !isWitness ? 'Goes wrong first' : view.isOfCrash ? 'Crashed' : 'Witness'
  useEffect(() => void selectSassStep(functionId, view), [functionId, view, sass])
  return (
    <>
      <header className="toolbar">
        <span className="clip grow">
          {role}: thread {dim3Text(thread)} of block {dim3Text(blockIndex)}
        </span>
        <Link onClick={() => showWitness(functionId)}>Where they part</Link>
        <Link onClick={() => showWitness(functionId, 'effect')}>Where it shows</Link>
        <CommandButton id="step-back" label="Back" />
        <CommandButton id="step-on" label="Forward" />
      </header>
      <div className="witness-sides">
        <SideRun functionId={functionId} view={view} side="ptx" />
        <SideRun functionId={functionId} view={view} side="sass" />
      </div>
    </>
  )
}

/** What one thread did in the PTX and in the SASS, on the launch of a `wrong-value` finding. */
export function WitnessPane({ finding }: { finding: Finding }): ReactElement {
  const asked = useAnswer('witness', [finding.functionId, useViews(followedMark)])
  return (
    <Answered asked={asked.isFresh ? asked : { ...asked, data: undefined }}>
      {(view) =>
        typeof view === 'string' ? (
          <Empty>
            <p>{finding.message}</p>
            <p>Its witness cannot be run again, because {view}.</p>
            <CommandButton id="add" />
          </Empty>
        ) : (
          <BothRuns finding={finding} view={view} />
        )
      }
    </Answered>
  )
}
