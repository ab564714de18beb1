import { type ReactElement, useState } from 'react'
import { type Cause, formulaPieces, namesIn } from '../../../analysis/model/causes'
import type { Fault } from '../../../analysis/model/faults'
import { grouped, listingOffset } from '../../../analysis/model/format'
import type { CauseTerm } from '../../../analysis/views/cause-terms'
import { CommandButton } from '../../commands/command-button'
import { useAnswer } from '../../engine/ask'
import { goTo } from '../../state/code'
import { remark } from '../../state/frame'
import { showArgument } from '../../state/navigation'
import { runToFault, showExecution } from '../../state/run'
import { inThread, threadOf } from '../../state/thread'
import { AboutThread, Address, WithAddresses } from '../../ui/addresses'
import { Link } from '../../ui/parts'

/**
 * Gives the term for the value that the cause names. The report's value is preferred to the replay's, and is available
 * without a replay.
 */
function reportedTerm({ name, value, confidence, argument }: Cause, found: CauseTerm | undefined): CauseTerm {
  return {
    thread: null,
    madeAt: null,
    cell: null,
    isFloat: false,
    ...found,
    name: name!,
    // A cause that was found from a record may have no value, which the lane's replay may then supply.
    value: value ?? found?.value ?? null,
    confidence: value === null && found ? found.confidence : confidence,
    argument: found?.argument ?? argument,
  }
}

/** Shows the instruction that read a term. Its values belong to one thread at one step, so those are selected too. */
function showMaker(fault: Fault, term: CauseTerm): Promise<void> {
  const { thread, madeAt } = term
  if (madeAt && !thread)
    remark('That thread has exited or is of another block, so the values shown are the faulting lane’s own.')
  return inThread(
    thread ?? threadOf(fault),
    () => madeAt && (thread ? showExecution(madeAt, term) : goTo(madeAt.functionId, madeAt.offset)),
  )
}

function TermLinks({ fault, term }: { fault: Fault; term: CauseTerm }): ReactElement {
  const { name, value, confidence, thread, madeAt, argument, cell } = term
  const isOthers = thread?.warpId !== fault.warpId || thread.lane !== fault.lane
  return (
    <AboutThread value={thread ?? threadOf(fault)}>
      <span className="links" role="group" aria-label="The chosen term">
        <code>
          {name} ={' '}
          {value === null ? (
            <span className="dim">unknown</span>
          ) : (
            <WithAddresses onlyLong text={/^-?\d+$/.test(value) ? grouped(value) : value} />
          )}
          {value !== null && confidence === 'suspected' && <span className="dim"> (suspected)</span>}
        </code>
        {madeAt && (
          <Link title="Show the instruction" onClick={() => showMaker(fault, term)}>
            {madeAt.isLoad ? 'loaded' : 'read'} at {listingOffset(madeAt.offset)}
            {isOthers && ` by ${thread?.warpId === fault.warpId ? `lane ${thread.lane}` : 'another thread'}`}
          </Link>
        )}
        {argument !== null && (
          <Link title="Show the argument" onClick={() => inThread(threadOf(fault), () => showArgument(argument))}>
            its argument
          </Link>
        )}
        {cell && <Address {...cell}>its cell in Memory</Address>}
      </span>
    </AboutThread>
  )
}

/**
 * Links to the instruction at which the arithmetic wrapped. The formula uses exact arithmetic, so it does not show
 * that.
 */
function WrapLink({ fault, cause: { offset } }: { fault: Fault; cause: Cause }): ReactElement | null {
  const { functionId } = fault
  if (!offset || !functionId) return null
  const show = (): Promise<void> => showExecution({ functionId, offset, position: null })
  return (
    <Link title="Show the instruction" onClick={() => inThread(threadOf(fault), show)}>
      but it wraps at {listingOffset(offset)}
    </Link>
  )
}

/** Shows the address as a formula, in which each of the program's values links to where it came from. */
export function CauseTerms({ fault, cause }: { fault: Fault; cause: Cause }): ReactElement | null {
  const names = cause.kind === 'tensor-map' ? [] : namesIn(cause)
  const request = names.length > 0 && fault.lane !== null ? runToFault(fault, fault.lane) : null
  const asked = useAnswer('causeTerms', request && [request, names, fault.kind === 'assert' || fault.kind === 'trap'])
  const [chosen, choose] = useState(names[0])
  function termOf(name: string | undefined): CauseTerm | undefined {
    const found = asked.isFresh ? asked.data?.find((term) => term.name === name) : undefined
    return name === cause.name ? reportedTerm(cause, found) : found
  }
  const shown = termOf(chosen)
  const lacksNames =
    names.some((name) => /^arg\d/.test(name)) && fault.frames.some(({ file, text }) => file && text === null)
  if (names.length === 0) return null
  return (
    <p className="terms">
      {cause.formula && (
        <code className="formula">
          {cause.kind === 'overflow' ? 'intended address' : 'address'} ={' '}
          {formulaPieces(cause.formula).map((piece, nth) => {
            const term = termOf(piece)
            if (!term) return piece
            return (
              <button
                key={nth}
                className={piece === cause.name ? 'term is-culprit' : 'term'}
                aria-pressed={piece === chosen}
                title="Show where it comes from"
                onClick={() => {
                  choose(piece)
                  void showMaker(fault, term)
                }}
              >
                {piece}
              </button>
            )
          })}
        </code>
      )}
      {cause.kind === 'overflow' && <WrapLink fault={fault} cause={cause} />}
      {shown && <TermLinks fault={fault} term={shown} />}
      {lacksNames && <CommandButton id="sources" label="Name them from the sources…" quiet />}
    </p>
  )
}
