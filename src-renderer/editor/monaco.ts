import * as monaco from 'monaco-editor/editor'
// oxlint-disable-next-line import/default -- Vite makes the default export
import EditorWorker from 'monaco-editor/editor/editor.worker?worker'
import 'monaco-editor/features/clipboard/register'
import 'monaco-editor/features/codicon/register'
import 'monaco-editor/features/find/register'
import 'monaco-editor/features/hover/register'
import 'monaco-editor/features/wordOperations/register'
import { isDark } from '../state/preferences'
import { GRAMMARS } from './grammars'

export { monaco }
export type Editor = monaco.editor.IStandaloneCodeEditor
export type Decoration = monaco.editor.IModelDeltaDecoration

export const LINE_HEIGHT = 19

self.MonacoEnvironment = { getWorker: () => new EditorWorker() }

for (const [id, grammar] of Object.entries(GRAMMARS)) {
  monaco.languages.register({ id })
  monaco.languages.setMonarchTokensProvider(id, grammar)
}

/** Each kind of token has a colour for the light theme and one for the dark. */
const TOKEN_COLOURS = {
  opcode: ['1d222b', 'e8ebf0'],
  modifier: ['5d6675', '9aa3b3'],
  memory: ['0b6e75', '62c9d0'],
  keyword: ['7443c2', 'bf9df7'],
  register: ['1f5fc9', '85b5ff'],
  uniform: ['a1357f', 'ec9bd2'],
  predicate: ['935c00', 'e8b457'],
  number: ['1b7440', '8ccfa3'],
  string: ['1b7440', '8ccfa3'],
  comment: ['6b7483', '858e9e'],
}

/** Gives every editor the page's present colours. */
export function colourEditors(): void {
  const colour = (name: string): string => {
    const value = getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim()
    return value.length === 4 ? value.replace(/\w/g, '$&$&') : value
  }
  monaco.editor.defineTheme('faultline', {
    base: isDark() ? 'vs-dark' : 'vs',
    inherit: true,
    rules: Object.entries(TOKEN_COLOURS).map(([token, colours]) => ({ token, foreground: colours[Number(isDark())] })),
    colors: {
      'editor.background': colour('page'),
      'editor.foreground': colour('text'),
      'editorLineNumber.foreground': colour('dim'),
      'editorLineNumber.activeForeground': colour('text'),
      'editorWidget.background': colour('panel'),
      'editorHoverWidget.foreground': colour('text'),
      'editorWidget.border': colour('border'),
      'editor.hoverHighlightBackground': `${colour('accent')}22`,
      'scrollbarSlider.background': `${colour('dim')}38`,
      'scrollbar.shadow': '#00000000',
    },
  })
  monaco.editor.setTheme('faultline')
}

/** An editor that outlives its panel, so that returning to the panel is fast and keeps the editor's state. */
export interface KeptEditor {
  editor: Editor
  /** A React ref callback that moves the editor into an element. */
  attach: (container: HTMLElement | null) => void
  setText(text: string, language: keyof typeof GRAMMARS): void
}

/**
 * Turns off two features that each scan the whole text. Monaco passes the second option on to its models only under
 * this dotted name.
 */
const NO_SCANS = { detectIndentation: false, 'bracketPairColorization.enabled': false }

export function createEditor(label: string, options: monaco.editor.IStandaloneEditorConstructionOptions): KeptEditor {
  const element = document.createElement('div')
  element.className = 'editor-mount'
  const editor = monaco.editor.create(element, {
    ariaLabel: label,
    // Monaco is slow the first time that it shows text, so a space gets that done ahead of time.
    value: ' ',
    readOnly: true,
    domReadOnly: true,
    editContext: false,
    accessibilityPageSize: 10,
    cursorBlinking: 'solid',
    tabFocusMode: true,
    automaticLayout: true,
    fixedOverflowWidgets: true,
    fontFamily: getComputedStyle(document.documentElement).getPropertyValue('--mono'),
    fontSize: 12,
    lineHeight: LINE_HEIGHT,
    minimap: { enabled: false },
    guides: { indentation: false },
    ...NO_SCANS,
    matchBrackets: 'never',
    renderLineHighlight: 'none',
    scrollBeyondLastLine: false,
    overviewRulerBorder: false,
    hideCursorInOverviewRuler: true,
    scrollbar: { verticalScrollbarSize: 12, horizontalScrollbarSize: 8 },
    padding: { top: 4, bottom: 4 },
    folding: false,
    ...options,
  })
  return {
    editor,
    attach(container) {
      if (!container) return
      container.append(element)
      editor.layout()
    },
    setText(text, language) {
      const old = editor.getModel()
      editor.setModel(monaco.editor.createModel(text, language))
      old?.dispose()
    },
  }
}

export function wholeLine(line: number, options: Decoration['options']): Decoration {
  return { range: new monaco.Range(line, 1, line, 1), options: { isWholeLine: true, ...options } }
}
