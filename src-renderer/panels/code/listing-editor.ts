import { listingOffset } from '../../../analysis/model/format'
import type { EncodingColumns, ListingView } from '../../../analysis/views/listing'
import { createEditor, type KeptEditor, monaco } from '../../editor/monaco'
import { opcodeIn, registersIn, type Span } from '../../editor/sass-text'
import { followBranch, useCode } from '../../state/code'
import { prepareTrace, traceRegister } from '../../state/tracing'
import { ARROW_GUTTER, BranchArrows } from './branch-arrows'
import { hoverAt } from './hovers'

/** Guard predicates get a column of their own, so that opcodes line up. */
const GUARD_WIDTH = 5
/** A giant function is loaded in pieces, so that the page does not stall. */
const LINES_PER_TASK = 6000

/** The SASS in Monaco. Line N shows instruction N - 1, after any columns of encodings. */
export class ListingEditor {
  readonly kept: KeptEditor = createEditor('SASS listing', { glyphMargin: true, lineDecorationsWidth: ARROW_GUTTER })
  private readonly arrows = new BranchArrows(this.kept.editor)
  private listing: ListingView | null = null
  private columns: string[][] = []
  /** For each instruction, how many characters stand on its line before its text. */
  private indents: number[] = []
  private loaded = Promise.resolve()

  constructor() {
    const { editor } = this.kept
    editor.onDidChangeCursorPosition(({ position, source }) => {
      if (source === 'jump' || source === 'model') return
      useCode.setState({ index: position.lineNumber - 1, register: this.registerAt(position), frame: null })
    })
    this.keepCaretInViewOnResize()
    editor.onMouseMove(({ target }) => {
      if (target.type !== monaco.editor.MouseTargetType.CONTENT_TEXT) return
      const register = this.registerAt(target.position)
      if (register) prepareTrace(target.position.lineNumber - 1, register)
    })
    editor.onMouseDown(({ target, event }) => {
      if (target.type !== monaco.editor.MouseTargetType.CONTENT_TEXT || !event.leftButton || event.shiftKey) return
      const register = this.registerAt(target.position)
      if (register) void traceRegister(register)
      else if (event.ctrlKey || event.metaKey) void followBranch()
    })
    editor.onKeyDown((event) => {
      if (event.keyCode !== monaco.KeyCode.Enter || !editor.hasTextFocus()) return
      event.preventDefault()
      const { register } = useCode.getState()
      void (register ? traceRegister(register) : followBranch())
    })
    monaco.languages.registerHoverProvider('sass', {
      provideHover: async (model, { lineNumber, column }) => {
        // The diff editors use the `sass` language too, and get no hovers.
        if (model !== editor.getModel()) return null
        const index = lineNumber - 1
        const hover = this.listing && (await hoverAt(this.listing, index, column - 1 - this.indents[index]!))
        return hover && { range: this.rangeOf(index, hover), contents: hover.paragraphs.map((value) => ({ value })) }
      },
    })
  }

  /** Shows a listing. It resolves once the editor holds the whole text, or has been given another listing. */
  show(listing: ListingView, encodings: Partial<EncodingColumns>): Promise<void> {
    const columns = [encodings.control, encodings.words].filter((column) => column !== undefined)
    const isSame = listing === this.listing
    if (isSame && columns.length === this.columns.length && columns.every((each, at) => each === this.columns[at]))
      return this.loaded
    return (this.loaded = this.load(listing, columns, isSame))
  }

  private async load(listing: ListingView, columns: string[][], isSame: boolean): Promise<void> {
    const { editor } = this.kept
    const scrollTop = editor.getScrollTop()
    const widths = columns.map((column) => column.find(Boolean)?.length ?? 0)
    const lines = listing.texts.map((text, index) => {
      const before = columns.map((column, at) => `${column[index]!.padEnd(widths[at]!)}  `).join('')
      return before + ' '.repeat(Math.max(0, GUARD_WIDTH - opcodeIn(text).start)) + text
    })
    this.listing = listing
    this.columns = columns
    this.indents = lines.map((line, index) => line.length - listing.texts[index]!.length)
    editor.updateOptions({
      lineNumbers: (line) => listingOffset(listing.offsets[line - 1] ?? 0),
      lineNumbersMinChars: listingOffset(listing.offsets.at(-1) ?? 0).length + 0.5,
    })
    const piece = (first: number): string => lines.slice(first, first + LINES_PER_TASK).join('\n')
    this.kept.setText(piece(0), 'sass')
    const model = editor.getModel()!
    for (let first = LINES_PER_TASK; first < lines.length; first += LINES_PER_TASK) {
      await new Promise((resolve) => setTimeout(resolve))
      if (model.isDisposed()) return
      model.applyEdits([{ range: model.getFullModelRange().collapseToEnd(), text: `\n${piece(first)}` }])
    }
    if (isSame) {
      this.moveCaret(useCode.getState().index)
      editor.setScrollTop(scrollTop)
    }
    this.arrows.show(listing.branches)
  }

  /** Gives the editor's range for a span of an instruction's text, or else for the whole instruction. */
  rangeOf(index: number, span: Span = { start: 0, end: this.listing?.texts[index]?.length ?? 0 }): monaco.Range {
    const first = (this.indents[index] ?? 0) + 1
    return new monaco.Range(index + 1, first + span.start, index + 1, first + span.end)
  }

  reveal(index: number): void {
    const { editor } = this.kept
    editor.layout()
    this.moveCaret(index)
    editor.revealLineInCenterIfOutsideViewport(index + 1, monaco.editor.ScrollType.Immediate)
  }

  /** A window or pane that shrinks must not push the selected instruction out of sight. */
  private keepCaretInViewOnResize(): void {
    const { editor } = this.kept
    let lastHeight = 0
    editor.onDidLayoutChange(({ height }) => {
      const line = editor.getPosition()?.lineNumber ?? 1
      const bottom = editor.getBottomForLineNumber(line) - editor.getScrollTop()
      if (bottom > height && bottom <= lastHeight) editor.revealLineInCenter(line, monaco.editor.ScrollType.Immediate)
      lastHeight = height
    })
  }

  private moveCaret(index: number): void {
    const { start } = opcodeIn(this.listing?.texts[index] ?? '')
    this.kept.editor.setPosition(this.rangeOf(index, { start, end: start }).getStartPosition(), 'jump')
  }

  private registerAt({ lineNumber, column }: monaco.IPosition): { name: string; operand: number } | null {
    const at = column - 1 - (this.indents[lineNumber - 1] ?? 0)
    const span = registersIn(this.listing?.texts[lineNumber - 1] ?? '').find(
      ({ start, end }) => start <= at && at <= end,
    )
    return span ? { name: span.name, operand: span.operand } : null
  }
}

let shared: ListingEditor | undefined

export const listingEditor = (): ListingEditor => (shared ??= new ListingEditor())
