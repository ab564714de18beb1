import type { Progress } from '../../analysis/workspace/workspace'
import { plainText } from '../../reports/formats/plain-text'

const BAR_WIDTH = 24
/** Work that ends within this time shows no progress line. */
const QUIET_MS = 300
const ERASE_LINE = '\r\x1b[K'

/** One line of progress on standard error, on a terminal only. */
export class ProgressLine {
  private readonly started = performance.now()
  private isShown = false

  update({ task, done, total }: Progress): void {
    if (!process.stderr.isTTY || performance.now() - this.started < QUIET_MS) return
    const share = done !== null && total ? Math.min(1, done / total) : null
    const bar =
      share === null
        ? ''
        : `[${'#'.repeat(Math.round(share * BAR_WIDTH)).padEnd(BAR_WIDTH, '.')}] ${Math.floor(share * 100)}% `
    process.stderr.write(ERASE_LINE + (bar + plainText(task)).slice(0, (process.stderr.columns || 80) - 1))
    this.isShown = true
  }

  clear(): void {
    if (this.isShown) process.stderr.write(ERASE_LINE)
    this.isShown = false
  }
}
