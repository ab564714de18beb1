import type { Hex } from '../../parsers/bytes/hex'
import type { FunctionId } from './claims'

export interface KernelName {
  /** Demangled. */
  name: string
  mangled: string | null
}

export interface Frame {
  /** Demangled. */
  function: string | null
  file: string | null
  line: number | null
  /** The line's text, if the file was found. */
  text: string | null
  /** True if this frame was inlined into the next, and so shares its instruction. */
  inlined: boolean
  functionId: FunctionId | null
  offset: Hex | null
}

/** A call in the program that launched the kernel. */
export interface HostFrame extends Pick<Frame, 'function' | 'file' | 'line'> {
  /** Only from a record: the line's text, if the file was found. */
  text?: string | null
  /** Only from a record: whether it is the user's own code, and not a library's or a compiler's. */
  isOwn?: boolean
}
