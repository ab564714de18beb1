import { hex, hexOrNull, littleEndian } from '../../parsers/bytes/hex'
import { present } from '../../parsers/lazy'
import { pointIn, volumeOf } from '../machine/launch'
import type { Dim3 } from '../model/faults'
import type { Finding, FunctionPlace, Witness } from '../model/findings'
import { counted, dim3Text, sourcePlace } from '../model/format'
import { type Account, threadNumberOf } from './evidence/account'
import type { World } from './inputs/scenario'
import type { KernelPair } from './kernel-pair'
import type { Transferred } from './running/accesses'

export const WRONG_VALUE = 'wrong-value'

const MOST_READS = 8
const VERBS = { load: 'reads', store: 'writes', atomic: 'updates' }

/** Such as `arg0[5]`, for so many bytes at an address. */
export type CellName = (address: bigint, size: number) => string

/** A launch on which the SASS goes wrong, with both sides run on it and traced. */
export interface Witnessed {
  pair: KernelPair
  world: World
  account: Account
  nameOf: CellName
}

const word = (value: number): string => hex(value >>> 0)

function whatHappens({ difference, inPtx, inSass, addresses }: Account, nameOf: CellName): string {
  if (addresses) {
    const { kind, access } = (inSass as Transferred).transfer
    const isOnChip = access.space === 'shared' || access.space === 'local'
    const cell = (address: bigint): string =>
      isOnChip ? `${access.space} memory at ${hex(address)}` : nameOf(address, access.size)
    const instead = addresses.expected === null ? 'makes no such access' : `${VERBS[kind]} ${cell(addresses.expected)}`
    return `${VERBS[kind]} ${cell(addresses.got)}, where its PTX ${instead}`
  }
  if (difference.kind !== 'value') return inSass ? 'traps, where its PTX does not' : 'does not trap, where its PTX does'
  const [cell, expected, got] = [
    nameOf(BigInt(difference.address), difference.size),
    difference.expected,
    difference.got,
  ]
  if (!inSass) return `does not write ${cell}, where its PTX writes ${word(expected)}`
  return `leaves ${word(got)} in ${cell}, where its PTX ${inPtx ? `gives ${word(expected)}` : 'writes nothing'}`
}

function witnessOf(pair: KernelPair, { shape }: World, account: Account, nameOf: CellName): Witness {
  const { difference, deed, inPtx, addresses, parting, loads } = account
  const inSource = parting?.ptx ?? inPtx?.step
  const { line = null, source = null } = inSource ? pair.instructionAt(inSource.index) : {}
  const values = addresses ?? (difference.kind === 'value' ? difference : null)
  return {
    grid: shape.grid!,
    block: shape.block!,
    cluster: shape.cluster && volumeOf(shape.cluster) > 1 ? shape.cluster : null,
    arguments: pair.parameters.map(({ offset, size, type }) => {
      const bytes = shape.parameters.subarray(offset, offset + size)
      return type === null ? counted(size, 'byte') : hex(littleEndian(bytes))
    }),
    thread: pointIn(shape.block!, threadNumberOf(deed)),
    blockIndex: [...deed.step.warp.block.index] as Dim3,
    reads: loads
      .slice(0, MOST_READS)
      .map(({ load, value }) => ({ name: nameOf(load.address!, load.size), value: word(value) })),
    ptxLine: line,
    source,
    kind: addresses ? 'address' : values ? 'value' : 'trap',
    expected: hexOrNull(values?.expected),
    got: hexOrNull(values?.got),
  }
}

export function wrongValue(place: FunctionPlace, { pair, world, account, nameOf }: Witnessed): Finding {
  const { parting, inSass } = account
  const { instructions, ptxas } = pair.sass
  const witness = witnessOf(pair, world, account, nameOf)
  const [first, last] = [parting?.sass.index, inSass?.step.index].map((index) => instructions[index ?? -1])
  const inSource = witness.source?.file ? ` (${sourcePlace(witness.source)})` : ''
  const against =
    parting?.ptx && parting.expected !== null && parting.got !== null
      ? ` gives ${word(parting.got)}, where ${pair.instructionAt(parting.ptx.index).opcode} gives ${word(parting.expected)}`
      : ' decides it'
  const thread = `Thread ${dim3Text(witness.thread)} of block ${dim3Text(witness.blockIndex)}`
  return {
    ...place,
    rule: WRONG_VALUE,
    severity: 'error',
    offsets: [...new Set(present([first, last]))].sort((a, b) => a.offset - b.offset).map(({ offset }) => hex(offset)),
    registers: [],
    related: present([
      first && { offset: hex(first.offset), message: first.text + against },
      last && last !== first && { offset: hex(last.offset), message: `${last.text} shows it` },
    ]),
    message:
      `${ptxas ? `ptxas ${ptxas}` : 'ptxas'} built code that does not do what its PTX says` +
      `${witness.ptxLine === null ? '' : ` at line ${witness.ptxLine}${inSource}`}. ${thread} ${whatHappens(account, nameOf)}.` +
      (account.isMadeUp
        ? ' Matrix products and tensor copies were given the same made-up results on both sides, so a GPU will show other values.'
        : ''),
    advice: [
      'Build with another ptxas or at a lower level (-Xptxas -O1 or -O0). "faultline compilers" tables which builds are right.',
      '"faultline reproduce" writes a script that shows it on a GPU, for a report to NVIDIA.',
    ],
    witness,
  }
}
