import type { Claim, Unknown } from '../../analysis/model/claims'
import type { Fault, Frame, OperandValue } from '../../analysis/model/faults'
import { dim3Text, listingOffset } from '../../analysis/model/format'
import type { HostCrash } from '../../analysis/model/host'
import type { MudmpRecord } from '../../analysis/model/mudmp'
import type { Wait } from '../../analysis/model/waits'
import { faultHeadline } from '../../analysis/wording/verdict'
import { present } from '../../parsers/lazy'
import { frameLocation } from '../text/fault'
import { mudmpParagraphs } from '../text/mudmp'
import { NO_COLOURS } from '../text/palette'
import { type Block, code, codeBlock, fold, type Line, list, nameOf, section, table } from './blocks'

export function claimBlocks(claims: readonly Claim[], unknowns: readonly Unknown[]): Block[] {
  return list([
    ...claims.map(({ text, confidence }): Line => [`${text} `, { tag: confidence }]),
    ...unknowns.map(({ what, because, remedy }): Line => [
      { strong: 'Unknown:' },
      ` ${what}, because ${because}. ${remedy ?? ''}`,
    ]),
  ])
}

function frameLine(frame: Frame, index: number, frames: Frame[]): Line {
  const location = frameLocation(frame)
  const lead = index === 0 ? 'In ' : frames[index - 1]!.inlined ? 'Inlined in ' : 'Called from '
  return present([
    lead,
    nameOf(frame.function),
    location && ' at ',
    location && code(location),
    frame.text && ': ',
    frame.text && code(frame.text),
  ])
}

function factsOf(fault: Fault): Block[] {
  const { exception, launch, pc, offset, currentPc, currentOffset, block, thread, access, bytes, count } = fault
  const at = (address: string | null, within: string | null): string =>
    present([address, within && `offset ${within}`]).join(', ')
  const facts: [string, string | null | undefined | false][] = [
    ['Exception', exception],
    ['Kernel', fault.kernel?.mangled ?? fault.kernel?.name],
    [
      'Launch',
      launch &&
        `grid ${dim3Text(launch.grid)}, block ${dim3Text(launch.block)}${launch.cluster ? `, cluster ${dim3Text(launch.cluster)}` : ''}`,
    ],
    ['Faulting PC', at(pc, offset)],
    ['Stopped at', at(currentPc, currentOffset)],
    ['Instruction', fault.instruction],
    ['Its bytes in memory', bytes],
    ['Block', block && dim3Text(block)],
    ['Thread', thread && dim3Text(thread)],
    [
      'Access',
      access &&
        present([
          access.space,
          access.direction,
          access.size && `of ${access.size} bytes`,
          access.address && `at ${access.address}`,
        ]).join(' '),
    ],
    ['Warps or repeats', count > 1 && String(count)],
  ]
  return table(
    ['Fact', 'Value'],
    facts.flatMap(([name, value]) => (value ? [[name, nameOf(value)]] : [])),
  )
}

const valueText = ({ name, value }: OperandValue): string => `${name} = ${value ?? 'unknown'}`

export function faultEvidence(fault: Fault): Block[] {
  const { frames, operands, slice, lanes, lane, candidates } = fault
  const known = fault.arguments.some(({ text }) => text !== null) ? fault.arguments : []
  return [
    ...factsOf(fault),
    ...list(frames.some(({ file }) => file !== null) || frames.length > 1 ? frames.map(frameLine) : []),
    ...table(
      [`Operand${lane === null ? '' : ` in lane ${lane}`}`, 'Value', 'Known as', 'How'],
      operands.map(({ name, value, confidence, note }) => [
        code(name),
        value ? code(value) : 'unknown',
        confidence && { tag: confidence },
        note,
      ]),
    ),
    ...table(
      ['Offset', 'How the address was built', 'Result'],
      slice.map(({ offset, text, results }) => [
        code(listingOffset(offset)),
        code(text),
        results.length > 0 && code(results.map(valueText).join(', ')),
      ]),
    ),
    ...table(
      ['Function that fits', 'Architecture', 'Instruction'],
      candidates.map(({ functionName, arch, instruction }) => [
        nameOf(functionName),
        arch,
        instruction && code(instruction),
      ]),
    ),
    ...fold(
      'Kernel arguments',
      table(
        ['Argument', 'Type', 'Value'],
        known.map(({ index, type, text }) => [
          `${index}`,
          type && nameOf(type),
          text === null ? 'unknown' : nameOf(text),
        ]),
      ),
    ),
    ...fold(
      'The lanes of the warp',
      table(
        ['Lane', 'Thread', 'Address', 'Status'],
        lanes.some(({ address }) => address !== null)
          ? lanes.map((each) => [
              `${each.lane}`,
              dim3Text(each.thread),
              each.address && code(each.address),
              each.status === 'culprit' ? { strong: 'culprit' } : each.status,
            ])
          : [],
      ),
    ),
  ]
}

export function otherFaults(faults: readonly Fault[]): Block[] {
  return faults.flatMap((fault) =>
    section(faultHeadline(fault), [...claimBlocks(fault.claims, fault.unknowns), ...faultEvidence(fault)], 3),
  )
}

export function waitBlocks(waits: readonly Wait[]): Block[] {
  const hasOneKernel = new Set(waits.map(({ kernel }) => kernel?.name)).size === 1
  return table(
    ['Kernel', 'At', 'Threads', 'Warps', 'State', 'On', 'Source'],
    waits.map(({ kernel, offset, pc, threads, warps, state, waitingOn, frames: [frame] }) => {
      const source = frame && present([frameLocation(frame), frame.text]).join('  ')
      return [
        !hasOneKernel && nameOf(kernel?.name ?? null),
        code(offset === null ? (pc ?? '?') : listingOffset(offset)),
        threads?.toString(),
        warps?.toString(),
        state,
        waitingOn && code(waitingOn),
        source && code(source),
      ]
    }),
  )
}

export function mudmpBlocks(records: readonly MudmpRecord[]): Block[] {
  return mudmpParagraphs(records, NO_COLOURS).flatMap((lines) => codeBlock(lines.map((text) => ({ text }))))
}

export function hostBlocks({ instructions, pc, registers }: HostCrash): Block[] {
  return [
    ...codeBlock(
      instructions.map(({ address, text }) =>
        address === pc ? { text: `> ${address}  ${text}`, mark: 'fault' } : { text: `  ${address}  ${text}` },
      ),
    ),
    ...fold(
      'Host registers',
      table(
        ['Register', 'Value'],
        registers.map(({ name, value }) => [code(name), code(value)]),
      ),
    ),
  ]
}
