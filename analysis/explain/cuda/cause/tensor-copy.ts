import { hex, littleEndian } from '../../../../parsers/bytes/hex'
import type { Grid } from '../../../../parsers/cuda-core/launches'
import { present } from '../../../../parsers/lazy'
import { operandRoles } from '../../../isa/effects'
import { memoryEffectOf } from '../../../isa/opcodes'
import type { RegisterId } from '../../../isa/registers'
import { readTensorMap, TENSOR_MAP_ALIGNMENT, TENSOR_MAP_SIZE, type TensorLayout } from '../../../isa/tensor-map'
import { argumentAt } from '../../../machine/dump/arguments/program'
import type { Reruns } from '../../../machine/dump/reruns'
import { dumpedBytes } from '../../../machine/dump/snapshot'
import type { LaneReplay } from '../../../machine/dump/last-pass'
import type { Argument } from '../../../model/arguments'
import { newCause, type TensorMap } from '../../../model/causes'
import { type Confidence, weakest } from '../../../model/claims'
import { type ExplainedFault, fact, gap } from '../../../model/facts'
import type { CauseFacts } from '../../../model/facts/causes'
import { gridOf, type OpenedDump } from '../../../workspace/opened-dump'
import { pieceOf } from '../fault/outliers'
import { evidenceFor } from './found'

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

/** A map among the arguments is passed by its address in constant bank 0. */
function mapInArguments(
  all: readonly Argument[],
  grid: Grid | null,
  address: bigint,
): { argument: Argument; byte: number } | null {
  const offset = Number(address - (grid?.constantBanks.find(({ id }) => id === 0)?.address ?? 0n))
  const argument = all.find(
    (each) => offset >= Number(each.offset) && offset + TENSOR_MAP_SIZE <= Number(each.offset) + each.size!,
  )
  return argument?.value ? { argument, byte: offset - Number(argument.offset) } : null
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

/** What some registers held at the last copy that the warp issued from this instruction, as far as any run tells. */
function operandsAtCopy(
  run: Reruns,
  issuer: LaneReplay,
  registers: readonly RegisterId[],
): { words: number[]; confidence: Confidence } | null {
  const { lane, replay } = issuer
  const known = registers.map((id) => replay?.before(replay.history.focus).register(id) ?? null)
  if (!known.includes(null))
    return {
      words: known.map((each) => each!.value),
      confidence: weakest('derived', ...known.map((each) => each!.confidence)),
    }
  for (const guesses of [false, true])
    for (const { executions, log, stops, confidence } of run.fromEntry(guesses)) {
      const step = executions.findLast(({ executing, uncertain }) => executing | uncertain)
      const words = step && registers.map((id) => log.before(step.position, id).valueIn(lane.id))
      if (words && !words.includes(null))
        return {
          words: words as number[],
          confidence: stops.size > 0 || !issuer.mayHaveRepeated ? confidence : 'suspected',
        }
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
  const pointer = halves && {
    value: (BigInt(halves.words[1]!) << 32n) | BigInt(halves.words[0]!),
    confidence: halves.confidence,
  }
  const passed = pointer && mapInArguments(fault.arguments, gridOf(lane.warp), pointer.value)
  const stored = pointer && dumpedBytes(dump, lane, 'global', pointer.value, TENSOR_MAP_SIZE)
  const bits = passed
    ? BigInt.asUintN(8 * TENSOR_MAP_SIZE, BigInt(passed.argument.value!) >> BigInt(8 * passed.byte))
    : stored && littleEndian(stored)
  if (!pointer || bits === null)
    return {
      gaps: [
        gap('tensorMap', {
          address: pointer?.value ?? null,
          wouldHelp: pointer !== null && !dump.dump.globalMemory().isCaptured,
        }),
      ],
    }

  const layout = readTensorMap(bits)
  const count = rankOfCopy?.count ?? 0
  const given = rankOfCopy?.isPlain ? operandsAtCopy(run, issuer, block.slice(-count)) : null
  const coordinates = given && given.words.map((word) => word | 0)
  const touched = coordinates && touchedBy(layout, coordinates)
  const map: TensorMap = {
    address: hex(pointer.value),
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
  const sureness = weakest('derived', pointer.confidence)
  const [defect, confidence = sureness] = defectOfMap(dump, fault, map, bits, rankOfCopy?.isPlain ? count : null) ?? []
  return {
    tensorMap: bits === 0n ? null : map,
    cause: defect ? newCause('tensor-map', weakest(sureness, confidence), place) : null,
    facts: present([
      defect && fact('badTensorMap', weakest(sureness, confidence), { place, map, defect }, evidenceFor(place)),
      // Copies are asynchronous, so the warp may have issued later ones by the time that it stopped.
      bits !== 0n &&
        fact(
          'tensorCopy',
          weakest(sureness, given?.confidence ?? 'derived', given && mayHaveRepeated ? 'suspected' : 'derived'),
          { map },
        ),
    ]),
  }
}
