import { plainType } from '../../../parsers/source/cuda'
import { elementTypeOf } from '../../history/buffers'
import { fact } from '../../model/facts'
import { type Addition, bufferOf, type FaultedLaunch } from './faulted-launch'
import { linesOf } from './story'

/**
 * The sizes of scalar types, in bytes. Vector and byte types are left out, since kernels use those to move data of any
 * type.
 */
const SCALAR_SIZES: Partial<Record<string, number>> = {
  int: 4,
  int32_t: 4,
  float: 4,
  long: 8,
  'long long': 8,
  int64_t: 8,
  double: 8,
}

/** Tensors whose elements are of another size than the kernel declares. A view can change a tensor's type, so it is only suspected. */
export function otherElementTypes(faulted: FaultedLaunch): Addition {
  const found = faulted.pointers.flatMap((pointer) => {
    const type = pointer.byte === null ? faulted.fault.arguments[pointer.argument]?.type : null
    const declared = plainType(type ?? '').replace(/\s*\*$/, '')
    const [size, made] = [
      Object.hasOwn(SCALAR_SIZES, declared) && SCALAR_SIZES[declared],
      elementTypeOf(pointer.owner.buffer),
    ]
    const isScalar = made && made.size > 1 && !made.name.startsWith('complex')
    return size && isScalar && size !== made.size ? { buffer: bufferOf(faulted, pointer), declared } : []
  })
  return {
    facts: found.map((data) => fact('otherElementType', 'suspected', data)),
    frames: linesOf(...found.map(({ buffer }) => buffer.made)),
  }
}
