import type { ReactElement } from 'react'
import { keyText } from './bindings'
import { commandOf } from './commands'

interface CommandButtonProps {
  id: string
  /** A shorter text to show instead of the command's title, which remains as the tooltip. */
  label?: string
  /** A quiet button has no border, and does not show its key. */
  quiet?: boolean
  pressed?: boolean
  disabled?: boolean
}

export function CommandButton({ id, label, quiet, pressed, disabled }: CommandButtonProps): ReactElement {
  const command = commandOf(id)
  const key = command.key && keyText(command.key)
  return (
    <button
      className={quiet ? 'button quiet' : 'button'}
      title={key ? `${command.title} (${key})` : command.title}
      aria-label={label && /\w/.test(label) ? label : command.title}
      aria-pressed={pressed}
      disabled={disabled}
      onClick={() => void command.run()}
    >
      {label ?? command.title}
      {key && !quiet && <kbd>{key}</kbd>}
    </button>
  )
}
