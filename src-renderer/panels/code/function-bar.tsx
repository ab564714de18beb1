import type { ReactElement, ReactNode } from 'react'
import type { ListingView } from '../../../analysis/views/listing'
import { CommandButton } from '../../commands/command-button'
import { useCode } from '../../state/code'
import { useHasSeveralBuilds } from '../../state/names'
import { FunctionName, InputName } from '../../ui/names'

/** The toolbar at the top of each view of a single function. */
export function FunctionBar({ listing, children }: { listing: ListingView; children: ReactNode }): ReactElement {
  const hasPast = useCode(({ past }) => past.length > 0)
  const hasFuture = useCode(({ future }) => future.length > 0)
  const hasSeveralBuilds = useHasSeveralBuilds()
  const name = listing.functionName ?? 'unnamed code'
  return (
    <header className="toolbar function-bar">
      <span>
        <CommandButton id="back" label="←" quiet disabled={!hasPast} />
        <CommandButton id="forward" label="→" quiet disabled={!hasFuture} />
      </span>
      <h2 className="mono clip grow" title={`${name}\n${listing.module}`}>
        <FunctionName name={name} />
        {hasSeveralBuilds && (
          <span className="dim">
            {' '}
            in <InputName name={listing.module} />
          </span>
        )}
      </h2>
      {children}
    </header>
  )
}
