import { splitList } from '../../parsers/text/lists'
import type { KernelName } from './frames'

/** Longer names than this lose their template arguments and parameters. */
const LONGEST_WHOLE = 72
const LONGEST_ARGUMENTS = 32
const MOST_HINTS = 3
/** Namespaces, types and wrappers that are too common in kernel names to help tell one kernel from another. */
const COMMON =
  /^(?:at|native|c10|std|cute|cutlass|thrust|cub|detail|anonymous|namespace|array|tuple|const|unsigned|signed|void|true|false|bool|char|short|int|long|float|double|lambda|operator|TensorIterator\w*|OffsetCalculator|gpu_kernel\w*|launch_\w+|C|Layout|Half|BFloat16)$/

const RETURN_TYPE = /^(?:[\w:]+[*&]* )+/
/** The second alternative is the scope that nvcc puts around static functions. */
const UNNAMED_SCOPE = /\(anonymous namespace\)::|\b_INTERNAL_\w*::/g

/**
 * Shortens a long C++ name to the parts that distinguish it from other instances of its template, as in
 * `elementwise_kernel<…CUDAFunctor_add…>`.
 */
export function briefName(whole: string): string {
  // Numba puts its version and its options into ABI tags, which are dropped.
  const name = whole.replace(/\[abi:\w*\]/g, '')
  if (name.length <= LONGEST_WHOLE) return name
  const plain = name.replace(RETURN_TYPE, '').replace(UNNAMED_SCOPE, '')
  const end = plain.search(/[<(]/)
  if (end <= 0) return name
  const [last, namespace] = plain.slice(0, end).split('::').reverse()
  // A namespace that only repeats the name, as in `flash::flash_fwd_kernel`, is dropped.
  const own = namespace && !COMMON.test(namespace) && !last!.includes(namespace) ? `${namespace}::${last}` : last!
  const words =
    plain[end] === '<'
      ? (splitList(plain, end)
          .items.join()
          .match(/[A-Za-z_]\w*/g) ?? [])
      : []
  const hints = [...new Set(words.filter((word) => word.length > 3 && !COMMON.test(word)))].slice(0, MOST_HINTS)
  const given = plain[end] === '<' ? plain.slice(end, splitList(plain, end).end + 1) : ''
  if (given.length <= LONGEST_ARGUMENTS) return own + given
  return hints.length > 0 ? `${own}<${['', ...hints, ''].join('…')}>` : own
}

export const briefHeadline = (headline: string, kernel: KernelName | null | undefined): string =>
  kernel ? headline.replace(kernel.name, () => briefName(kernel.name)) : headline
