import { Fragment, type ReactElement, type ReactNode } from 'react'
import { Group, Panel, Separator, useDefaultLayout } from 'react-resizable-panels'

interface Pane {
  id: string
  /** The initial size, in pixels or as a share such as `20%`. */
  size?: number | string
  /** The minimum size in pixels. */
  least: number
  content: ReactNode
}

/** Panes that can be resized, by pointer or keys, and that keep their sizes between runs. */
export function Split(props: {
  id: string
  orientation: 'horizontal' | 'vertical'
  panes: (Pane | false)[]
}): ReactElement {
  const panes = props.panes.filter((pane) => pane !== false)
  const { defaultLayout, onLayoutChanged } = useDefaultLayout({
    id: `${props.id}-${props.orientation}`,
    panelIds: panes.map(({ id }) => id),
    onlySaveAfterUserInteractions: true,
  })
  return (
    <Group
      key={`${props.orientation} ${panes.map(({ id }) => id).join()}`}
      className="split"
      orientation={props.orientation}
      defaultLayout={defaultLayout}
      onLayoutChanged={onLayoutChanged}
    >
      {panes.map(({ id, size, least, content }, index) => (
        <Fragment key={id}>
          {index > 0 && <Separator className="separator" aria-label={`Resize the ${id} pane`} />}
          <Panel id={id} defaultSize={size} minSize={least}>
            <div className="pane">{content}</div>
          </Panel>
        </Fragment>
      ))}
    </Group>
  )
}
