import type { ReactElement, ReactNode } from 'react'
import { listed } from '../../../analysis/model/format'
import { CommandButton } from '../../commands/command-button'
import { useLink } from '../../engine/connection'
import { useFrame } from '../../state/frame'
import { useInputName } from '../../state/names'
import { unsavedText, useSaving } from '../../state/notes'
import { useSession } from '../../state/session'
import { copy } from '../export/sharing'

function Banner({ message, children }: { message: string; children: ReactNode }): ReactElement {
  return (
    <div className="problem" role="alert">
      <span className="sign is-error">✕</span>
      <p className="grow">{message}</p>
      {children}
    </div>
  )
}

function LostBanner(): ReactElement {
  const hasUnsaved = useSaving(({ failure }) => failure !== null)
  return (
    <Banner message="The connection to Faultline was lost, and is being tried again. If it has stopped, start it on the same port and open the URL that it prints: this browser keeps your place and what you type.">
      {hasUnsaved && (
        <button className="button" onClick={() => void copy(unsavedText())}>
          Copy the unsaved text
        </button>
      )}
    </Banner>
  )
}

/** Shows the problems that stop the user's work, such as an error or a lost connection. */
export function Banners(): ReactElement | null {
  const isLost = useLink((link) => link.isLost)
  const changed = useSession((session) => session.changed)
  const problem = useFrame((frame) => frame.problem)
  const inputName = useInputName()
  const dismiss = (): void => useFrame.setState({ problem: null })
  function goOn(): void {
    dismiss()
    problem?.action.run()
  }
  if (isLost) return <LostBanner />
  return (
    <>
      {changed.length > 0 && (
        <Banner
          message={`${listed(changed.map(inputName))} changed on the disk. The window shows what was there before.`}
        >
          <CommandButton id="reopen" />
        </Banner>
      )}
      {problem && !changed.some((name) => problem.message.startsWith(`${name}: it has changed`)) && (
        <Banner message={problem.message}>
          <button className="button" onClick={goOn}>
            {problem.action.title}
          </button>
          <button className="button quiet" onClick={dismiss}>
            Dismiss
          </button>
        </Banner>
      )}
    </>
  )
}
