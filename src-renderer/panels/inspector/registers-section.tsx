import { memo, type ReactElement } from 'react'
import { listingOffset } from '../../../analysis/model/format'
import type { LaneDetails } from '../../../analysis/views/lane'
import { useCode } from '../../state/code'
import { usePreferences } from '../../state/preferences'
import { NUMBER_FORMATS, wordText } from '../../ui/numbers'
import { Choice, Section } from '../../ui/parts'

/** A dump has one more, which is the constant PT. */
const PREDICATES = 7

export function FormatChoice(): ReactElement {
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
