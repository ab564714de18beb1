import type { RawLine } from './lines'

/** Every supported report, dump and listing matches this in its first lines, and again every few lines. */
const CUE =
  /={5}|0x|[RP]\d\d?\d?,|Xid|MTGPU|coredump|-gdb|Function|Kernel|sm_\d|\.text|Watchdog|m#\d|[Ee](?:rror|xception)|ERROR_|[Ff]ail|[Ii]llegal|[Ii]nvalid|ligned|ssert|timed out|[Tt]ime-?out|TIMEOUT|ASSERT|Progress report|SIG[A-Z]|[Ss]eg(?:fault|mentation)|[Ss]ignal|core dumped|Bus err|Aborted|uncorrectable|ensor memory|out of memory|NOP|not supported|, \d{3}\]|ERROR: a|\b7[012]\d\)/
const LINES_AFTER = 64
const LINES_BEFORE = 4

/**
 * Skips the lines that are far from any match of CUE, which cannot be part of a report. That makes reading a long log
 * several times faster.
 */
export function* withoutQuietStretches(lines: Iterable<RawLine>): Generator<RawLine> {
  const skipped: RawLine[] = []
  let quiet = 0
  for (const line of lines) {
    quiet = CUE.test(line.text) ? 0 : quiet + 1
    if (quiet > LINES_AFTER) {
      if (skipped.push(line) > LINES_BEFORE) skipped.shift()
      continue
    }
    if (skipped.length > 0) yield* skipped.splice(0)
    yield line
  }
}
