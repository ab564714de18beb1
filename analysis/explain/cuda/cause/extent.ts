import { copiesOf, expressionsOf, walkBack } from '../../../flow/expressions'
import { effectsOf } from '../../../isa/effects'
import { opcodeOf } from '../../../isa/opcodes'
import { pointOf } from '../../../machine/dump/recovery'
import type { Argument } from '../../../model/arguments'
import { fact } from '../../../model/facts'
import type { Subject } from '../../../model/facts/causes'
import { blaming, evidenceFor, type Found } from './found'
import type { Inquiry } from './inquiry'
import { isArgument, type Origin } from './origins'

const MOST_COPIES = 16

/** The offsets in bank 0 of the words that a kernel compares something with. */
function comparedConstants({ step }: Inquiry): Set<number> {
  const { sass } = pointOf(step)
  const offsets = new Set<number>()
  sass.instructions.forEach((instruction, index) => {
    if (opcodeOf(instruction).operation !== 'compares') return
    const copies = walkBack(expressionsOf(sass).inputsOf(index, effectsOf(sass, index).reads), copiesOf, MOST_COPIES)
    const passing = copies.map((each) => each.instruction).filter((each) => opcodeOf(each).passes)
    for (const { operands } of [instruction, ...passing])
      for (const operand of operands)
        if (operand.kind === 'constant' && operand.bank === 0) offsets.add(operand.displacement)
  })
  return offsets
}

/** A thing that an address counts, such as a row. It has a number, and the bytes from one such thing to the next. */
interface Position {
  number: bigint
  bytes: bigint
}

const ELEMENT_SIZES = [1n, 2n, 4n, 8n, 16n]

/**
 * Lists the positions that the address may stand for, given a coordinate's value: the number of its element, and each
 * number that one of the kernel's sizes is multiplied by.
 */
function positionsAt(inquiry: Inquiry, { source }: Origin, value: bigint): Position[] {
  const { dependence, others, start } = inquiry
  const here = inquiry.addressWith([source, value])
  const products = others.filter(isArgument).map((size) => {
    const given = dependence.valueOf(size.source)!
    // The size is varied in steps of 16, because a compiler that knows it to be a multiple of 16 may rely on that.
    return { span: (inquiry.addressWith([source, value], [size.source, given + 16n]) - here) / 16n, given }
  })
  return [...products, { span: here - start!, given: 1n }].flatMap(({ span, given }) =>
    ELEMENT_SIZES.map((size) => ({ number: span / size, bytes: size * given })),
  )
}

/**
 * Finds an argument that the kernel uses as a bound elsewhere, and that a position in this address has only just
 * passed: with the coordinate one lower, the position is still below it. A missing mask looks like that.
 */
function passedBound(
  inquiry: Inquiry,
  coordinate: Origin,
  value: bigint,
): { position: Position; bound: Argument } | null {
  const compared = comparedConstants(inquiry)
  const bounds = inquiry.origins.program.arguments.filter(
    (each) => each.size! <= 8 && each.value !== null && compared.has(Number(each.offset)),
  )
  const before = positionsAt(inquiry, coordinate, value - 1n)
  const [passed, other] = positionsAt(inquiry, coordinate, value).flatMap((position, nth) =>
    bounds.flatMap((bound) =>
      before[nth]!.number < BigInt(bound.value!) && BigInt(bound.value!) <= position.number ? { position, bound } : [],
    ),
  )
  return other ? null : (passed ?? null)
}

/**
 * Explains an address that a thread's or a block's index sends past the end of its buffer, where no test of that index
 * comes first.
 */
export function explainExtent(inquiry: Inquiry, coordinate: Origin): Found | null {
  const { source, place } = coordinate
  const value = inquiry.dependence.valueOf(source)!
  const axis = /^blockIdx\.([xyz])$/.exec(place?.name ?? '')?.[1]
  const size = axis && inquiry.scene.grid?.['xyz'.indexOf(axis)]
  const passed = passedBound(inquiry, coordinate, value)
  if (!passed && BigInt(size || 0) !== value + 1n) return null

  const mended = passed
    ? inquiry.address! - (passed.position.number - BigInt(passed.bound.value!) + 1n) * passed.position.bytes
    : inquiry.addressWith([source, value - 1n])
  // If the dump shows that the mended address would still be bad, the buffer is short by more than this cause explains.
  if (inquiry.scene.space.ownerOf(mended).kind === 'nobody' && !inquiry.scene.lacksMemory) return null
  const confidence = inquiry.confirm(coordinate, mended)
  const bound: Subject | null = passed && {
    place: { argument: passed.bound.index, byte: null, name: passed.bound.name, elements: [] },
    value: String(BigInt(passed.bound.value!)),
  }
  const subject = inquiry.subject(coordinate)
  const data = {
    ...inquiry.reach,
    coordinate: subject,
    size: size || null,
    position: passed?.position.number ?? null,
    bound,
  }
  const told = fact('pastExtent', confidence, data, evidenceFor(bound?.place ?? inquiry.array))
  return blaming('extent', told, subject, { bound: bound?.value ?? null, formula: inquiry.formula(null) })
}
