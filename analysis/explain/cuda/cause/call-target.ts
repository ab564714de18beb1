import { hexOrNull } from '../../../../parsers/bytes/hex'
import { operandRoles } from '../../../isa/effects'
import { controlOf } from '../../../isa/opcodes'
import { isPredicate } from '../../../isa/registers'
import type { Program } from '../../../machine/dump/arguments/program'
import type { LaneReplay } from '../../../machine/dump/last-pass'
import type { Recovery } from '../../../machine/dump/recovery'
import type { Reruns } from '../../../machine/dump/reruns'
import type { Source } from '../../../machine/trace/dependence'
import { inLane } from '../../../machine/trace/trace'
import type { ValuePlace } from '../../../model/causes'
import { weakest } from '../../../model/claims'
import { fact } from '../../../model/facts'
import type { Subject } from '../../../model/facts/causes'
import { blaming, type Found } from './found'
import { isArgument, isLoaded, Origins } from './origins'
import { readingOf } from './readings'

const POINTER_BITS = 64

/** Finds the one argument, apart from the array itself, that decides which element a value was loaded from. */
function chooserOf(origins: Origins, { leaf }: Source, array: ValuePlace | null): Subject | null {
  if (leaf.kind !== 'memory') return null
  const cell = origins.recovery.dependence(leaf.load.start)
  const [chooser, other] = cell.sources
    .map((source) => origins.of(source))
    .filter((each) => isArgument(each) && each.place!.argument !== array?.argument)
  const bits = chooser && !other ? cell.valueOf(chooser.source) : null
  return bits === null ? null : { place: chooser!.place, value: readingOf(cell, chooser!, bits).text }
}

function pointerIn(program: Program, recovery: Recovery, lane: number, registers: readonly number[]): Found | null {
  const step = recovery.stops.has(lane) && recovery.executions.at(-1)
  if (!step) return null
  const origins = new Origins(program, recovery, lane)
  const called = registers.map((id) => recovery.log.before(step.position, id))
  // A function pointer can be an offset into a table of the module's functions.
  const { value, inputs = [] } = recovery.trace.originOf(called[0]!) ?? {}
  const target = recovery.dependence(
    inLane(lane, ...(value?.kind === 'constant' && inputs[0]!.id >= 0 ? inputs : called)),
  )
  const [pointer, other] = target.sources.filter((source) => isLoaded(source) || isArgument(origins.of(source)))
  if (!pointer || other) return null
  // The compiler loads only the lower half of a pointer to a function of the same module.
  const { place, isPlaceSure } = origins.of({ ...pointer, bits: POINTER_BITS })
  const data = { place, value: hexOrNull(target.valueOf(pointer)), chosenBy: chooserOf(origins, pointer, place) }
  const isBorneOut = isPlaceSure && (data.value === null || pointer.terms.every(({ isSure }) => isSure))
  const confidence = weakest(recovery.confidence, isBorneOut ? 'derived' : 'suspected')
  return blaming('pointer', fact('badCallTarget', confidence, data), { ...data, source: pointer })
}

/** Explains a call through a register, by the pointer that it used and the value that chose that pointer. */
export function explainCallTarget(program: Program, reruns: Reruns, { lane, replay }: LaneReplay): Found | null {
  const { sass, index } = reruns.focus
  const registers = (operandRoles(sass, index) ?? []).flatMap((each) => each.registers).filter((id) => !isPredicate(id))
  if (controlOf(sass.instructions[index]!) !== 'call' || registers.length === 0) return null
  const [entry] = reruns.fromEntry()
  return (
    (entry && pointerIn(program, entry, lane.id, registers)) ??
    (replay && pointerIn(program, replay.recovery, lane.id, registers)) ??
    blaming('pointer', fact('badCallTarget', 'derived', { place: null, value: null, chosenBy: null }))
  )
}
