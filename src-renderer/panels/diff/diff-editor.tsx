import { type ReactElement, useEffect } from 'react'
import type { DiffLine, DiffRow } from '../../../analysis/model/diff'
import { listingOffset } from '../../../analysis/model/format'
import { LINE_HEIGHT, monaco } from '../../editor/monaco'

interface KeptDiff {
  editor: monaco.editor.IStandaloneDiffEditor
  attach: (container: HTMLElement | null) => void
}

function createDiffEditor(): KeptDiff {
  const element = Object.assign(document.createElement('div'), { className: 'editor-mount' })
  const editor = monaco.editor.createDiffEditor(element, {
    readOnly: true,
    domReadOnly: true,
    editContext: false,
    tabFocusMode: true,
    automaticLayout: true,
    originalAriaLabel: 'The good function',
    modifiedAriaLabel: 'The bad function',
    fontFamily: getComputedStyle(document.documentElement).getPropertyValue('--mono'),
    fontSize: 11,
    lineHeight: LINE_HEIGHT,
    minimap: { enabled: false },
    bracketPairColorization: { enabled: false },
    matchBrackets: 'never',
    scrollBeyondLastLine: false,
    folding: false,
    glyphMargin: false,
    renderGutterMenu: false,
    renderMarginRevertIcon: false,
    useInlineViewWhenSpaceIsLimited: false,
    diffWordWrap: 'on',
    wrappingIndent: 'indent',
    wordWrapBreakAfterCharacters: ' ',
    wordWrapBreakBeforeCharacters: '',
    overviewRulerLanes: 0,
    scrollbar: { verticalScrollbarSize: 0 },
  })
  return { editor, attach: (container) => container?.append(element) }
}

let kept: KeptDiff | undefined

const diffEditor = (): KeptDiff => (kept ??= createDiffEditor())

export const stepDifference = (to: 'next' | 'previous'): void => kept?.editor.goToDiff(to)

/**
 * Monaco compares text. To make it show the engine's alignment, instructions that differ only in their registers'
 * names or their place get the bad side's text and place on both sides.
 */
function sidesOf(rows: readonly DiffRow[], isLiteral: boolean): Record<'good' | 'bad', DiffLine[]> {
  const sides: Record<'good' | 'bad', DiffLine[]> = { good: [], bad: [] }
  for (const { status, good, bad, reason } of rows) {
    const isEquivalent = !isLiteral && (status === 'same' || status === 'moved')
    if (isEquivalent && bad) sides.good.push({ offset: good?.offset ?? '', text: bad.text })
    else if (!isEquivalent && good) sides.good.push(good)
    if (bad) sides.bad.push(reason && !isEquivalent ? { ...bad, text: `${bad.text}  // ${reason}` } : bad)
  }
  return sides
}

export function DiffEditor({ rows, isLiteral }: { rows: DiffRow[]; isLiteral: boolean }): ReactElement {
  useEffect(() => {
    const { editor } = diffEditor()
    const { good, bad } = sidesOf(rows, isLiteral)
    const modelOf = (lines: DiffLine[]): monaco.editor.ITextModel =>
      monaco.editor.createModel(lines.map(({ text }) => text).join('\n'), 'sass')
    const numbered = (lines: DiffLine[]): monaco.editor.IEditorOptions => ({
      lineNumbers: (line) => (lines[line - 1]?.offset ? listingOffset(lines[line - 1]!.offset) : 'moved'),
      lineNumbersMinChars: 5.5,
      glyphMargin: false,
    })
    const old = editor.getModel()
    editor.setModel({ original: modelOf(good), modified: modelOf(bad) })
    old?.original.dispose()
    old?.modified.dispose()
    editor.getOriginalEditor().updateOptions(numbered(good))
    editor.getModifiedEditor().updateOptions(numbered(bad))
    editor.layout()
    editor.revealFirstDiff()
  }, [rows, isLiteral])
  return <div className="editor diff-editor" ref={diffEditor().attach} />
}
