import { createRoot } from 'react-dom/client'
import './ui/theme.css'
import './ui/controls.css'
import './ui/list.css'
import { installKeys, installMenu } from './commands/bindings'
import { colourEditors } from './editor/monaco'
import { App } from './panels/frame/app'
import { followNotes } from './state/notes'
import { start } from './state/opening'
import { followTheme } from './state/preferences'

followTheme(colourEditors)
createRoot(document.getElementById('root')!).render(<App />)
installKeys()
installMenu()
followNotes()
void start()
