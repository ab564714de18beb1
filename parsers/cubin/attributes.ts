import { Cursor } from '../bytes/cursor'
import type { Parameter } from '../sass/model'

export const SHT_CUDA_INFO = 0x70000000

const FORMAT_SIZED = 4
const PARAM_CBANK = 0x0a
const EXTERNS = 0x0f
const FRAME_SIZE = 0x11
const KPARAM_INFO = 0x17
const REGCOUNT = 0x2f
const INDIRECT_BRANCH_TARGETS = 0x34
const KPARAM_INFO_V2 = 0x45
const BLOCKS_ARE_CLUSTERS = 0x5b

/** What a function's own `.nv.info.<name>` section says. */
export interface FunctionAttributes {
  parameters: Parameter[]
  /** Maps the offset of each indirect branch to the offsets of its possible targets. */
  indirectTargets: Map<number, number[]>
  /** The symbol indices of the driver's functions that this function calls, such as `malloc`. */
  externs: number[]
  /** True if the kernel was built with `__block_size__`, so that a launch gives its grid size in clusters. */
  blocksAreClusters: boolean
}

/** What the module's `.nv.info` section says of a function. */
export interface Resources {
  registers: number | null
  /** Bytes of stack that the function itself takes. */
  frameSize: number | null
}

/** Only some attributes carry a payload; the others hold a flag or a small number in their header. */
export function* attributesIn(bytes: Uint8Array): Generator<[attribute: number, payload: Cursor, whole: Uint8Array]> {
  const cursor = new Cursor(bytes, 'an attribute section')
  while (cursor.remaining >= 4) {
    const { position } = cursor
    const format = cursor.u8()
    const attribute = cursor.u8()
    const size = cursor.u16()
    const payload = new Cursor(cursor.bytes(format === FORMAT_SIZED ? size : 0), 'an attribute')
    yield [attribute, payload, bytes.subarray(position, cursor.position)]
  }
}

export function readFunctionAttributes(bytes: Uint8Array): FunctionAttributes {
  const indirectTargets = new Map<number, number[]>()
  const declared: (Parameter & { ordinal: number })[] = []
  const externs: number[] = []
  let firstParameter = 0
  let blocksAreClusters = false
  for (const [attribute, payload] of attributesIn(bytes)) {
    if (attribute === BLOCKS_ARE_CLUSTERS) blocksAreClusters = true
    if (payload.remaining === 0) continue
    if (attribute === EXTERNS) {
      while (payload.remaining >= 4) externs.push(payload.u32())
    } else if (attribute === PARAM_CBANK) {
      payload.skip(4)
      firstParameter = payload.u16()
    } else if (attribute === KPARAM_INFO || attribute === KPARAM_INFO_V2) {
      payload.skip(4)
      const ordinal = payload.u16()
      const offset = payload.u16()
      declared.push({ ordinal, offset, size: attribute === KPARAM_INFO ? payload.u32() >>> 18 : payload.u16() })
    } else if (attribute === INDIRECT_BRANCH_TARGETS) {
      while (payload.remaining > 0) {
        const branch = payload.u32()
        payload.skip(4)
        const targets = new Cursor(payload.bytes(payload.u32() * 4), 'a list of branch targets')
        indirectTargets.set(
          branch,
          Array.from({ length: targets.remaining / 4 }, () => targets.u32()),
        )
      }
    }
  }
  const parameters = declared
    .sort((a, b) => a.ordinal - b.ordinal)
    .map(({ offset, size }) => ({ offset: firstParameter + offset, size }))
  return { parameters, indirectTargets, externs, blocksAreClusters }
}

/** Reads each function's register count and frame size, keyed by the index of its symbol. */
export function readResources(bytes: Uint8Array): Map<number, Resources> {
  const resources = new Map<number, Resources>()
  for (const [attribute, payload] of attributesIn(bytes)) {
    if ((attribute !== REGCOUNT && attribute !== FRAME_SIZE) || payload.remaining === 0) continue
    const symbol = payload.u32()
    const known = resources.get(symbol) ?? { registers: null, frameSize: null }
    resources.set(symbol, { ...known, [attribute === REGCOUNT ? 'registers' : 'frameSize']: payload.u32() })
  }
  return resources
}
