import { memo, type ReactElement } from 'react'
import { listingOffset } from '../../../analysis/model/format'
import type { LaneDetails } from '../../../analysis/views/lane'
import type { RunStep, RunValue } from '../../../analysis/views/run-steps'
import { useCode } from '../../state/code'
import { usePreferences } from '../../state/preferences'
import { NUMBER_FORMATS, type NumberFormat, wordText } from '../../ui/numbers'
import { Choice, Section } from '../../ui/parts'

/** The number of predicate registers that are shown. A dump has one more, which is the constant PT. */
const PREDICATES = 7

function FormatChoice(): ReactElement {
  const format = usePreferences((preferences) => preferences.registerFormat)
  return (
    <Choice
      label="Number format (X)"
      values={NUMBER_FORMATS}
      value={format}
      onChange={(registerFormat) => usePreferences.setState({ registerFormat })}
    />
  )
}

const Register = memo(function Register(props: {
  name: string
  text: string
  isZero: boolean
  isTraced: boolean
}): ReactElement {
  return (
    <div aria-current={props.isTraced}>
      <dt className="dim">{props.name}</dt>
      <dd className={props.isZero ? 'dim' : undefined}>{props.text}</dd>
    </div>
  )
})

function RegisterFile({ file, words }: { file: string; words: number[] | null }): ReactElement {
  const chosen = usePreferences((preferences) => preferences.registerFormat)
  const traced = useCode((code) => code.trace?.registers)
  const format = file.endsWith('P') ? 'bit' : chosen
  if (!words) return <p className="dim">The {file} registers were not captured.</p>
  return (
    <dl className={`registers registers-${format} mono`} aria-label={`${file} registers`}>
      {words.slice(0, format === 'bit' ? PREDICATES : undefined).map((word, index) => (
        <Register
          key={index}
          name={`${file}${index}`}
          text={format === 'bit' ? String(word) : wordText(word, format)}
          isZero={word === 0}
          isTraced={traced?.includes(`${file}${index}`) ?? false}
        />
      ))}
    </dl>
  )
}

export function RegistersSection({ state }: { state: LaneDetails }): ReactElement {
  return (
    <Section title="Registers" aside={<FormatChoice />}>
      <p className="dim">
        As they were where the lane stopped, at {state.offset ? listingOffset(state.offset) : state.pc}.
      </p>
      <RegisterFile file="R" words={state.registers} />
      <RegisterFile file="P" words={state.predicates} />
      <RegisterFile file="UR" words={state.uniformRegisters} />
      <RegisterFile file="UP" words={state.uniformPredicates} />
    </Section>
  )
}

function runText({ value, confidence }: RunValue, format: NumberFormat | 'bit'): string {
  if (value === null) return format === 'bit' ? '?' : 'unknown'
  return `${format === 'bit' ? value : wordText(value, format)}${confidence === 'suspected' ? '~' : ''}`
}

export function RunRegistersSection({ step }: { step: RunStep }): ReactElement {
  const chosen = usePreferences((preferences) => preferences.registerFormat)
  const files = Object.entries(step.registers).filter(([, values]) => values.length > 0)
  const hasSuspected = files.some(([, values]) => values.some(({ confidence }) => confidence === 'suspected'))
  return (
    <Section title="Registers" aside={<FormatChoice />}>
      <p className="dim">
        {files.length === 0 ? 'None has been written yet.' : 'Those written so far, before this step.'}
        {hasSuspected && ' ~ is suspected.'}
      </p>
      {files.map(([file, values]) => {
        const format = file.endsWith('P') ? 'bit' : chosen
        return (
          <dl key={file} className={`registers registers-${format} of-run mono`} aria-label={`${file} registers`}>
            {values.map((each) => (
              <Register
                key={each.name}
                name={each.name}
                text={runText(each, format)}
                isZero={!each.value}
                isTraced={step.reads.some(({ name }) => name === each.name)}
              />
            ))}
          </dl>
        )
      })}
    </Section>
  )
}
