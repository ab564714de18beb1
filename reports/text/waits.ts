import { counted, listingOffset } from '../../analysis/model/format'
import type { Wait } from '../../analysis/model/waits'
import { frameLocation } from './fault'
import { firstFew, type Paragraph, shortened } from './layout'
import type { Palette } from './palette'

const MOST_WAITS = 24

const VERBS: Record<Wait['state'], string> = {
  blocked: 'blocked at',
  spinning: 'spinning on',
  running: 'running',
  unknown: 'at',
}

function waitLine(wait: Wait, palette: Palette): string {
  const amounts = [wait.threads && counted(wait.threads, 'thread'), wait.warps && counted(wait.warps, 'warp')]
  const diverged = wait.divergedThreads ? ` (${wait.divergedThreads} diverged)` : ''
  const place = wait.offset === null ? (wait.pc ?? '?') : listingOffset(wait.offset)
  const doing = wait.waitingOn === null ? '' : `${VERBS[wait.state]} ${wait.waitingOn}`
  const [frame] = wait.frames
  const source = frame && [frameLocation(frame), frame.text].filter(Boolean).join('   ')
  return `  ${palette.plain(`${place}  ${[amounts.filter(Boolean).join(' in ') + diverged, doing].filter(Boolean).join(', ')}`)}   ${palette.dim(source ?? '')}`
}

export function waitParagraphs(waits: readonly Wait[], palette: Palette): Paragraph[] {
  return [...new Set(waits.map(({ kernel }) => kernel?.name))].map((name) => [
    palette.strong(name ? `Threads of ${shortened(name)}` : 'Threads'),
    ...firstFew(
      waits.filter(({ kernel }) => kernel?.name === name).map((wait) => waitLine(wait, palette)),
      MOST_WAITS,
      'places',
    ),
  ])
}
