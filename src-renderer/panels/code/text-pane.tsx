import { type ReactElement, useEffect, useLayoutEffect } from 'react'
import type { GRAMMARS } from '../../editor/grammars'
import { createEditor, type KeptEditor, monaco, wholeLine } from '../../editor/monaco'

type Role = 'Source' | 'PTX' | 'Log'

interface TextPaneProps {
  role: Role
  text: string
  language: keyof typeof GRAMMARS
  /** The lines that belong to the selected instruction. The first is scrolled to. */
  current: number[]
  /** The number to display for the first line. The other properties still count lines from 1. */
  firstLine?: number
  /** The line to scroll to if `current` is empty. */
  start?: number
  /** The lines that were compiled to instructions. */
  live?: number[]
  onChoose?: (line: number) => void
}

const editors = new Map<Role, KeptEditor & { text?: string }>()

export function textEditor(role: Role): KeptEditor & { text?: string } {
  if (!editors.has(role))
    editors.set(role, createEditor(role, { lineDecorationsWidth: 14, wordWrap: role === 'Log' ? 'on' : 'off' }))
  return editors.get(role)!
}

function setText(role: Role, text: string, language: TextPaneProps['language']): void {
  const kept = textEditor(role)
  if (kept.text !== text) kept.setText((kept.text = text), language)
}

export function TextPane({
  role,
  text,
  language,
  current,
  firstLine = 1,
  start = 1,
  live,
  onChoose,
}: TextPaneProps): ReactElement {
  const { editor, attach } = textEditor(role)
  const currentKey = current.join()

  useLayoutEffect(() => setText(role, text, language), [role, text, language])
  useLayoutEffect(() => {
    editor.updateOptions({
      lineNumbers: (line) => String(line + firstLine - 1),
      lineNumbersMinChars: String(firstLine).length + 3,
    })
  }, [editor, firstLine])
  useEffect(() => {
    const lines = currentKey ? currentKey.split(',').map(Number) : []
    const marks = editor.createDecorationsCollection(
      lines.map((line) => wholeLine(line, { className: 'linked-line', linesDecorationsClassName: 'linked-sign' })),
    )
    const frame = requestAnimationFrame(() => {
      editor.layout()
      editor.revealLineInCenterIfOutsideViewport(lines[0] ?? start, monaco.editor.ScrollType.Immediate)
    })
    return () => {
      cancelAnimationFrame(frame)
      marks.clear()
    }
  }, [editor, text, currentKey, start])
  useEffect(() => {
    const marks = editor.createDecorationsCollection(
      live?.map((line) => wholeLine(line, { lineNumberClassName: 'live-line' })),
    )
    return () => marks.clear()
  }, [editor, text, live])
  useEffect(() => {
    const choose = (): void => onChoose?.(editor.getPosition()?.lineNumber ?? 1)
    const listeners = [
      editor.onMouseUp(({ target }) => target.position && editor.getSelection()?.isEmpty() && choose()),
      editor.onKeyDown(({ keyCode }) => keyCode === monaco.KeyCode.Enter && editor.hasTextFocus() && choose()),
    ]
    return () => listeners.forEach((listener) => listener.dispose())
  }, [editor, onChoose])

  return <div className="editor" ref={attach} />
}
