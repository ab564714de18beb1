import type { Argument } from '../../analysis/model/arguments'
import { fieldsToShow } from '../../analysis/model/causes'
import type { Fault } from '../../analysis/model/faults'
import { dim3Text, grouped } from '../../analysis/model/format'
import type { Maybe } from '../../parsers/lazy'
import { code, dim, moreInJson, nameOf, paragraph, type Passage, shortened, type Span, strong, table } from './passages'

const MOST_ARGUMENTS = 24
/** At most this many of a struct's fields are shown, besides the one that is to blame. */
const MOST_FIELDS = 12

/** The address as an expression, and the thread whose values are in it. */
export function formulaLine({ cause, thread, block }: Fault, indent = ''): Passage[] {
  const who = thread && block && `thread ${dim3Text(thread)} of block ${dim3Text(block)}`
  return cause?.formula ? [paragraph(indent, code(`address = ${cause.formula}`), who && '      ', who && dim(who))] : []
}

export function tensorMapTable({ tensorMap: map }: Fault): Passage[] {
  if (!map) return []
  const rows = map.dims.map((size, axis) =>
    [axis, size, map.strides[axis], map.box?.[axis], map.coordinates?.[axis]].map((each) =>
      each === undefined ? '' : grouped(each),
    ),
  )
  return table(['Dimension', 'Size', 'Stride in bytes', 'Box', 'Coordinate'], rows, {
    title: 'Tensor map: dimension, size, stride, box, coordinate',
  })
}

function argumentRows(argument: Argument, { cause }: Fault): Maybe<Span>[][] {
  const { index, name, type, text, fields } = argument
  const mark = (isCause: boolean): Maybe<Span> => isCause && strong('◀ the cause')
  const shown = fieldsToShow(argument, cause, MOST_FIELDS)
  const value =
    fields.length > 0
      ? shown.length < fields.length && `${shown.length} of ${fields.length} fields:`
      : text === null
        ? 'unknown'
        : nameOf(text)
  return [
    [
      `${index}`,
      name && code(name),
      type && code(shortened(type, 48)),
      value,
      mark(cause?.argument === index && !shown.some(({ isCause }) => isCause)),
    ],
    ...shown.map(({ field, isCause }) => [
      '',
      code(field.name ? `.${field.name}` : `byte ${field.byte}`),
      field.type && code(field.type),
      code(field.text),
      mark(isCause),
    ]),
  ]
}

export function argumentTable(fault: Fault): Passage[] {
  const all = fault.arguments.some(({ text }) => text !== null) ? fault.arguments : []
  const shown = all.filter(({ index }) => index < MOST_ARGUMENTS || index === fault.cause?.argument)
  return [
    ...table(
      ['Argument', 'Name', 'Type', 'Value', 'Note'],
      shown.flatMap((each) => argumentRows(each, fault)),
      { title: 'Arguments' },
    ),
    ...moreInJson(all.length, shown.length, 'argument'),
  ]
}
