import { Cursor } from '../bytes/cursor'
import type { Parameter } from '../sass/model'

export const SHT_CUDA_INFO = 0x70000000

const FORMAT_SIZED = 4
const PARAM_CBANK = 0x0a
const FRAME_SIZE = 0x11
const KPARAM_INFO = 0x17
const REGCOUNT = 0x2f
const INDIRECT_BRANCH_TARGETS = 0x34
const KPARAM_INFO_V2 = 0x45

/** What a function's own `.nv.info.<name>` section says. */
export interface FunctionAttributes {
  parameters: Parameter[]
  /** By the offset of each indirect branch, where it can go. */
  indirectTargets: Map<number, number[]>
}

/** What the module's `.nv.info` section says of a function. */
export interface Resources {
  registers: number | null
  /** Bytes of stack that the function itself takes. */
  frameSize: number | null
}

/** The attributes that carry a payload; the others hold a flag or a small number in their header. */
function* sizedAttributes(bytes: Uint8Array): Generator<[attribute: number, payload: Cursor]> {
  const cursor = new Cursor(bytes, 'an attribute section')
  while (cursor.remaining >= 4) {
    const format = cursor.u8()
    const attribute = cursor.u8()
    const size = cursor.u16()
    if (format === FORMAT_SIZED) yield [attribute, new Cursor(cursor.bytes(size), 'an attribute')]
  }
}

export function readFunctionAttributes(bytes: Uint8Array): FunctionAttributes {
  const indirectTargets = new Map<number, number[]>()
  const declared: (Parameter & { ordinal: number })[] = []
  let firstParameter = 0
  for (const [attribute, payload] of sizedAttributes(bytes)) {
    if (attribute === PARAM_CBANK) {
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
  return { parameters, indirectTargets }
}

/** By symbol index. */
export function readResources(bytes: Uint8Array): Map<number, Resources> {
  const resources = new Map<number, Resources>()
  for (const [attribute, payload] of sizedAttributes(bytes)) {
    if (attribute !== REGCOUNT && attribute !== FRAME_SIZE) continue
    const symbol = payload.u32()
    const known = resources.get(symbol) ?? { registers: null, frameSize: null }
    resources.set(symbol, { ...known, [attribute === REGCOUNT ? 'registers' : 'frameSize']: payload.u32() })
  }
  return resources
}
