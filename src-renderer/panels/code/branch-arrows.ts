import type { Branch } from '../../../analysis/views/listing'
import { type Editor, LINE_HEIGHT, monaco } from '../../editor/monaco'
import { useCode } from '../../state/code'

export const ARROW_GUTTER = 34
const TRACKS = 5
const TRACK_WIDTH = 5
const SVG = 'http://www.w3.org/2000/svg'

/**
 * Assigns each branch arrow a column of the gutter, with shorter branches nearer the code. If the columns run out, the
 * remaining branches share the last one.
 */
function assignTracks(branches: Branch[]): Map<Branch, number> {
  const ends = ({ from, to }: Branch): [number, number] => [Math.min(from, to), Math.max(from, to)]
  const tracks = new Map<Branch, number>()
  for (const branch of [...branches].sort((a, b) => Math.abs(a.to - a.from) - Math.abs(b.to - b.from))) {
    const [top, bottom] = ends(branch)
    const crossed = [...tracks].filter(([other]) => ends(other)[0] <= bottom && ends(other)[1] >= top)
    let track = 0
    while (track < TRACKS - 1 && crossed.some(([, taken]) => taken === track)) track++
    tracks.set(branch, track)
  }
  return tracks
}

/** Draws, between the offsets and the code, the branches that start or end in view. */
export class BranchArrows {
  private readonly element = document.createElement('div')
  private readonly drawing = this.element.appendChild(document.createElementNS(SVG, 'svg'))
  private branches: Branch[] = []

  constructor(private readonly editor: Editor) {
    this.element.className = 'branch-arrows'
    this.element.ariaHidden = 'true'
    editor.addOverlayWidget({ getId: () => 'branch-arrows', getDomNode: () => this.element, getPosition: () => null })
    editor.onDidScrollChange(() => this.draw())
    editor.onDidLayoutChange(() => this.draw())
    useCode.subscribe((now, before) => now.index !== before.index && this.draw())
  }

  show(branches: Branch[]): void {
    this.branches = branches
    this.draw()
  }

  private draw(): void {
    const { editor } = this
    const { decorationsLeft, height } = editor.getLayoutInfo()
    Object.assign(this.element.style, {
      left: `${decorationsLeft}px`,
      width: `${ARROW_GUTTER}px`,
      height: `${height}px`,
    })
    const top = editor.getOption(monaco.editor.EditorOption.padding).top - editor.getScrollTop() + LINE_HEIGHT / 2
    const y = (index: number): number => Math.max(-9, Math.min(height + 9, top + index * LINE_HEIGHT))
    const isInView = (index: number): boolean => y(index) > -9 && y(index) < height + 9
    const shown = this.branches.filter(({ from, to }) => isInView(from) || isInView(to)).slice(0, 200)
    const selected = useCode.getState().index
    const paths = [...assignTracks(shown)].map(([{ from, to, kind }, track]) => {
      const right = ARROW_GUTTER - 2
      const x = right - 8.5 - track * TRACK_WIDTH
      const path = document.createElementNS(SVG, 'path')
      path.setAttribute('d', `M${right} ${y(from)}H${x}V${y(to)}H${right}m-4 -3l4 3l-4 3`)
      path.setAttribute('class', `arrow-${kind}${from === selected || to === selected ? ' is-selected' : ''}`)
      return path
    })
    this.drawing.replaceChildren(...paths)
  }
}
