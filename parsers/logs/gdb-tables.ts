import type { Dim3 } from '../cuda-core/row'
import { DIM3, dim3 } from './fields'
import type { LogLaunch } from './log'

const PC = String.raw`(0x[\da-f]{8,16})`
const row = (pattern: string): RegExp => new RegExp(String.raw`^(?:\*\s*)?${pattern.replaceAll('  ', String.raw`\s+`)}`)

const THREADS = row(String.raw`(${DIM3})  (${DIM3})  ${DIM3}  ${DIM3}  (\d+)  ${PC}(?:  (\S+)  (\d+))?`)
const WARP = row(String.raw`\d+  0x([\da-f]{8})  0x[\da-f]{8}  ${PC}  \d+  (${DIM3})(?:  (${DIM3}))?`)
const LANE = row(String.raw`\d+  (active|divergent)  ${PC}  (${DIM3})\s*(.*)`)
const KERNEL = row(String.raw`\d+  (?:[-\d]+  )?\d+  \d+  [A-Z][a-z]+  0x[\da-f]+  (${DIM3})  (${DIM3})  (.+)`)

/** A row of `info cuda threads`, `warps` or `lanes`. */
export interface ThreadRow {
  table: 'threads' | 'warps' | 'lanes'
  pc: bigint
  threads: number
  block: Dim3 | null
  thread: Dim3 | null
  file: string | null
  line: number | null
  isDivergent: boolean
  exception: string | null
}

export function readThreadRow(text: string): ThreadRow | null {
  const blank = { block: null, file: null, line: null, isDivergent: false, exception: null }
  const threads = THREADS.exec(text)
  if (threads) {
    const [, block, thread, count, pc, file, line] = threads
    const source = Number(line) > 0 && { file: file!, line: Number(line) }
    const where = { block: dim3(block), thread: dim3(thread) }
    return { ...blank, ...source, ...where, table: 'threads', pc: BigInt(pc!), threads: Number(count) }
  }
  const warp = WARP.exec(text)
  if (warp) {
    const [, mask, pc, block, thread] = warp
    const active = parseInt(mask!, 16).toString(2).replaceAll('0', '').length
    return { ...blank, table: 'warps', pc: BigInt(pc!), threads: active, block: dim3(block), thread: dim3(thread) }
  }
  const [, state, pc, thread, exception = ''] = LANE.exec(text) ?? []
  if (!pc) return null
  return {
    ...blank,
    table: 'lanes',
    pc: BigInt(pc),
    threads: 1,
    thread: dim3(thread),
    isDivergent: state === 'divergent',
    exception: /^(?:Warp|Lane|Device|Cluster) /.test(exception) ? exception : null,
  }
}

/** A row of `info cuda kernels`. */
export function readKernelRow(text: string): { name: string; launch: LogLaunch } | null {
  const [, grid, block, invocation] = KERNEL.exec(text) ?? []
  if (!invocation) return null
  const name = invocation.replace(/\((?:\w{1,80}=.*|\))$/, '')
  return { name, launch: { grid: dim3(grid)!, block: dim3(block)! } }
}
