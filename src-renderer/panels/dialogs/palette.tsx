import { type ReactElement, useState } from 'react'
import { keyText } from '../../commands/bindings'
import { type Command, COMMANDS, recentCommands } from '../../commands/commands'
import { indexAfterKey, List } from '../../ui/list'
import { matcher } from '../../ui/words'
import { closeDialog, Dialog } from './dialog'

function run(command: Command): void {
  closeDialog()
  void command.run()
}

export function Palette(): ReactElement {
  const [filter, setFilter] = useState('')
  const [selected, setSelected] = useState(0)
  const matches = matcher(filter)
  const commands = [...COMMANDS, ...recentCommands()].filter(
    (command) => command.applies() && matches(`${command.menu} ${command.title}`),
  )
  return (
    <Dialog title="Commands" className="large-dialog">
      <input
        className="field"
        aria-label="Find a command"
        placeholder="Type to find a command"
        value={filter}
        onChange={({ target }) => {
          setFilter(target.value)
          setSelected(0)
        }}
        onKeyDown={(event) => {
          const next = indexAfterKey(event.key, selected, commands.length)
          if (next !== null) setSelected(next)
          else if (event.key === 'Enter' && commands[selected]) run(commands[selected])
          else return
          event.preventDefault()
        }}
      />
      <List
        label="Commands"
        items={commands}
        selected={selected}
        onSelect={(_, index) => setSelected(index)}
        onOpen={run}
        opensOnClick
        rowHeight={26}
        empty="No command matches."
      >
        {({ menu, title, key }) => (
          <>
            <span className="dim palette-menu">{menu}</span>
            <span className="clip grow">{title}</span>
            {key && <kbd>{keyText(key)}</kbd>}
          </>
        )}
      </List>
    </Dialog>
  )
}
