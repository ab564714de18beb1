import { hex, littleEndian } from '../../../../parsers/bytes/hex'
import { operandRoles } from '../../../isa/effects'
import { memoryEffectOf } from '../../../isa/opcodes'
import type { RegisterId } from '../../../isa/registers'
import { readTensorMap, TENSOR_MAP_ALIGNMENT, TENSOR_MAP_SIZE, type TensorLayout } from '../../../isa/tensor-map'
import { argumentAt, argumentInBank } from '../../../machine/dump/arguments/program'
import { bytesOf } from '../../../machine/dump/arguments/values'
import { joinWords, type Known } from '../../../machine/dump/lane-values'
import type { LaneReplay } from '../../../machine/dump/last-pass'
import type { Reruns } from '../../../machine/dump/reruns'
import { dumpedBytes } from '../../../machine/dump/snapshot'
import type { TensorMap } from '../../../model/causes'
import { type Confidence, weakest } from '../../../model/claims'
import { type ExplainedFault, fact, gap } from '../../../model/facts'
import type { CauseFacts } from '../../../model/facts/causes'
import { gridOf, type OpenedDump } from '../../../workspace/opened-dump'
import { pieceOf } from '../fault/outliers'
import { blaming, withoutCause } from './found'

/**
 * Gives the first and the last byte of the part of a box that lies inside the tensor. The copy fills the rest of the
 * box without reading.
 */
function touchedBy(
  { base, dims, strides, box, element }: TensorLayout,
  coordinates: readonly number[],
): [bigint, bigint] | null {
  const lows = coordinates.map((each) => Math.max(0, each))
  const highs = coordinates.map((each, axis) => Math.min(dims[axis]!, each + (box[axis] ?? 1)) - 1)
  if (!element || box.length !== coordinates.length || highs.some((high, axis) => high < lows[axis]!)) return null
  const at = (indices: number[]): bigint =>
    indices.reduce((sum, each, axis) => sum + BigInt(each) * BigInt(strides[axis]!), base)
  return [at(lows), at(highs) + BigInt(element.size - 1)]
}

function defectOfMap(
  dump: OpenedDump,
  fault: ExplainedFault,
  map: TensorMap,
  bits: bigint,
  rank: number | null,
): [CauseFacts['badTensorMap']['defect'], Confidence] | null {
  const memory = dump.dump.globalMemory()
  const base = BigInt(map.base)
  if (bits === 0n) return ['blank', 'derived']
  if (BigInt(map.address!) % TENSOR_MAP_ALIGNMENT) return ['misaligned', 'derived']
  if (rank !== null && rank !== map.dims.length) return ['rank', 'derived']
  if (base === 0n) return ['null', 'derived']
  if (fault.kind !== 'illegal-address') return null
  const extent = map.dims.reduce((sum, size, axis) => sum + BigInt(size - 1) * BigInt(map.strides[axis]!), base)
  const last = map.touched ? BigInt(map.touched[1]) : extent
  if (memory.rangeAt(base)) return memory.rangeAt(extent) && memory.rangeAt(last) ? null : ['overreaches', 'derived']
  return pieceOf(last) === pieceOf(base) ? ['baseUnmapped', 'suspected'] : ['notMapped', 'suspected']
}

/**
 * Gives the values that `registers` had when the warp last executed this tensor copy, joined into one number. Null if
 * no replay of the warp recovers them.
 */
function operandsAtCopy(
  run: Reruns,
  issuer: LaneReplay,
  registers: readonly RegisterId[],
): ReturnType<typeof joinWords> {
  const { lane, replay } = issuer
  function* readings(): Generator<[(Known | null)[], Confidence]> {
    if (replay) yield [registers.map((id) => replay.before(replay.history.focus).register(id)), 'derived']
    for (const guesses of [false, true])
      for (const recovery of run.fromEntry(guesses)) {
        const { executions, log, stops, confidence } = recovery
        const step = executions.findLast(({ executing, uncertain }) => executing | uncertain)
        const known = step && registers.map((id) => recovery.known(log.before(step.position, id), lane.id))
        if (known) yield [known, stops.size > 0 || !issuer.mayHaveRepeated ? confidence : 'suspected']
      }
  }
  for (const [known, confidence] of readings()) {
    const joined = joinWords(known)
    if (joined) return { value: joined.value, confidence: weakest(confidence, joined.confidence) }
  }
  return null
}

/** Explains a fault of a TMA copy, by the tensor map that it used, its coordinates, and what is wrong with them. */
export function explainTensorCopy(
  dump: OpenedDump,
  fault: ExplainedFault,
  run: Reruns,
  issuer: LaneReplay,
): Partial<ExplainedFault> | null {
  const { sass, index } = run.focus
  const { lane, mayHaveRepeated } = issuer
  const { kind, coordinates: rankOfCopy } = memoryEffectOf(sass.instructions[index]!) ?? {}
  if (kind !== 'tensor-copy') return null
  const [block = [], pair = []] = (operandRoles(sass, index) ?? []).map(({ registers }) => registers)
  const halves = pair.length === 2 ? operandsAtCopy(run, issuer, pair) : null
  const address = halves && halves.value
  // If the tensor map is a kernel argument, the instruction's operand is its address inside constant bank 0.
  const bank = gridOf(lane.warp)?.constantBanks.find(({ id }) => id === 0)?.address ?? 0n
  const passed = address === null ? null : argumentInBank(fault.arguments, Number(address - bank), TENSOR_MAP_SIZE)
  const stored = address === null ? null : dumpedBytes(dump, lane, 'global', address, TENSOR_MAP_SIZE)
  const bits = (passed && bytesOf(passed.argument, passed.byte, TENSOR_MAP_SIZE)) ?? (stored && littleEndian(stored))
  const wouldHelp = address !== null && !dump.dump.globalMemory().isCaptured
  if (address === null || bits === null) return { gaps: [gap('tensorMap', { address, wouldHelp })] }

  const layout = readTensorMap(bits)
  const count = rankOfCopy?.count ?? 0
  const given = rankOfCopy?.isPlain ? operandsAtCopy(run, issuer, block.slice(-count)) : null
  const coordinates =
    given && block.slice(-count).map((_, nth) => Number(BigInt.asIntN(32, given.value >> BigInt(32 * nth))))
  const touched = coordinates && touchedBy(layout, coordinates)
  const map: TensorMap = {
    address: hex(address),
    argument: passed?.argument.index ?? null,
    byte: passed && passed.argument.size! > TENSOR_MAP_SIZE ? passed.byte : null,
    mode: layout.isIm2col ? 'im2col' : 'tiled',
    elementType: layout.element?.name ?? null,
    base: hex(layout.base),
    dims: layout.dims,
    strides: layout.strides,
    box: layout.isIm2col ? null : layout.box,
    coordinates,
    touched: touched && [hex(touched[0]), hex(touched[1])],
  }
  const place = passed && {
    ...argumentAt(passed.argument, passed.byte).place,
    ...(map.byte === null && { byte: null, name: passed.argument.name }),
  }
  const sureness = halves!.confidence
  const [defect, confidence = sureness] = defectOfMap(dump, fault, map, bits, rankOfCopy?.isPlain ? count : null) ?? []
  const told = defect && fact('badTensorMap', weakest(sureness, confidence), { place, map, defect })
  const found = told ? blaming('tensor-map', told, { place }) : withoutCause([])
  if (bits === 0n) return found
  // A tensor copy faults asynchronously. If the warp executed this instruction again before it stopped, the operands
  // may be those of a later copy, so they are only suspected.
  const copy = fact(
    'tensorCopy',
    weakest(sureness, given && mayHaveRepeated ? 'suspected' : (given?.confidence ?? sureness)),
    { map },
  )
  return { ...found, tensorMap: map, facts: [...found.facts, copy] }
}
