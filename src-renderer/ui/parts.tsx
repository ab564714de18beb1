import type { ReactElement, ReactNode } from 'react'
import type { Confidence } from '../../analysis/model/claims'
import type { Asked } from '../engine/ask'
import { MARK_SIGNS, type MarkKind } from '../state/marks'
import { usePreferences } from '../state/preferences'

export const CONFIDENCE_MEANINGS: Record<Confidence, string> = {
  recorded: 'The input says so',
  derived: 'It follows from the input',
  suspected: 'It is the likeliest reading, and is not proved',
}

export function ConfidenceTag({ confidence }: { confidence: Confidence | null }): ReactElement {
  return (
    <span
      className={`tag tag-${confidence ?? 'unknown'}`}
      title={confidence ? CONFIDENCE_MEANINGS[confidence] : undefined}
    >
      {confidence ?? 'unknown'}
    </span>
  )
}

export function Sign({ kind }: { kind: MarkKind }): ReactElement {
  return (
    <span className={`sign is-${kind}`} role="img" aria-label={kind} title={kind}>
      {MARK_SIGNS[kind]}
    </span>
  )
}

export function Link(props: { onClick(): unknown; title?: string; children: ReactNode }): ReactElement {
  return (
    <button className="link" title={props.title} onClick={() => void props.onClick()}>
      {props.children}
    </button>
  )
}

export function Choice<const Value extends string>(props: {
  label: string
  values: readonly Value[]
  value: Value
  names?: Partial<Record<Value, string>>
  onChange(value: NoInfer<Value>): void
}): ReactElement {
  return (
    <span className="choice" role="group" aria-label={props.label} title={props.label}>
      {props.values.map((value) => (
        <button key={value} aria-pressed={value === props.value} onClick={() => props.onChange(value)}>
          {props.names?.[value] ?? value}
        </button>
      ))}
    </span>
  )
}

/** Fills a panel that has nothing else to show, and says why. */
export function Empty({ children }: { children: ReactNode }): ReactElement {
  return <div className="empty">{children}</div>
}

/** Shows an answer, or in its place why there is none. */
export function Answered<T>({ asked, children }: { asked: Asked<T>; children: (data: T) => ReactNode }): ReactNode {
  if (asked.error)
    return (
      <Empty>
        <p role="alert">{asked.error.message}</p>
        <button className="button" onClick={() => asked.retry()}>
          Try again
        </button>
      </Empty>
    )
  return asked.data === undefined ? <div className="empty is-waiting">Reading…</div> : children(asked.data)
}

/** A collapsible section. Whether it is collapsed is saved in the preferences. */
export function Section({
  title,
  aside,
  children,
}: {
  title: string
  aside?: ReactNode
  children: ReactNode
}): ReactElement {
  const closed = usePreferences((preferences) => preferences.closedSections)
  const isOpen = !closed.includes(title)
  const fold = (): void =>
    void usePreferences.setState({
      closedSections: isOpen ? [...closed, title] : closed.filter((each) => each !== title),
    })
  return (
    <section className="section" aria-label={title}>
      <header className="heading">
        <button aria-expanded={isOpen} onClick={fold}>
          <span className="chevron" data-open={isOpen} />
          {title}
        </button>
        {isOpen && aside}
      </header>
      {isOpen && <div className="section-body">{children}</div>}
    </section>
  )
}

export function Facts({ facts }: { facts: [name: string, value: ReactNode][] }): ReactElement {
  return (
    <dl className="facts">
      {facts
        .filter(([, value]) => Boolean(value) || value === 0)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  )
}
