import { hexOrNull } from '../../../../parsers/bytes/hex'
import { operandRoles } from '../../../isa/effects'
import { controlOf } from '../../../isa/opcodes'
import { isPredicate } from '../../../isa/registers'
import type { SecondRun } from '../../../machine/run/second-run'
import type { Source } from '../../../machine/run/sources'
import { joined } from '../../../machine/run/words'
import type { LaneReplay } from '../../../machine/warp-replay'
import { newCause, type ValuePlace } from '../../../model/causes'
import { fact } from '../../../model/facts'
import type { Subject } from '../../../model/facts/causes'
import { evidenceFor, type Found } from './inquiry'
import { isArgument, isLoaded, Origins, type Program } from './origins'
import { readingOf } from './readings'

const POINTER_BITS = 64

/** The one argument that the place of a loaded value depends on, other than its array. */
function chooserOf(origins: Origins, { leaf }: Source, array: ValuePlace | null): Subject | null {
  if (leaf.kind !== 'memory') return null
  const { step, use, lane } = leaf.load
  const cell = origins.dependence(step.log.address(step, use, lane))
  const [chooser, other] = cell.sources
    .map((source) => origins.of(source))
    .filter((each) => isArgument(each) && each.place!.argument !== array?.argument)
  const bits = chooser && !other ? cell.valueOf(chooser.source) : null
  return bits === null ? null : { place: chooser!.place, value: readingOf(cell, chooser!, bits).text }
}

/** For a call through a register: the pointer that it went by, and the value that chose that pointer. */
export function explainCallTarget(program: Program, run: SecondRun, caller: LaneReplay): Found | null {
  const { sass, index } = run.focus
  const { lane } = caller
  const registers = (operandRoles(sass, index) ?? []).flatMap((each) => each.registers).filter((id) => !isPredicate(id))
  if (controlOf(sass.instructions[index]!) !== 'call' || registers.length === 0) return null
  const entry = run.fromEntry()?.recovery
  const recovery = entry?.stops.has(lane.id) ? entry : run.fromStop(caller)
  const step = recovery?.executions.at(-1)
  const told =
    step &&
    recovery!.values.bounded(() => {
      const origins = new Origins(program, recovery!, lane.id)
      const target = origins.dependence(joined(registers.map((id) => step.log.before(step.position, id, lane.id))))
      const [pointer, other] = target.sources.filter((source) => isLoaded(source) || isArgument(origins.of(source)))
      if (!pointer || other) return null
      // The compiler loads only the lower half of a pointer to a function of the same module.
      const { place } = origins.of({ ...pointer, bits: POINTER_BITS })
      return { place, value: hexOrNull(target.valueOf(pointer)), chosenBy: chooserOf(origins, pointer, place) }
    })
  const data = told || { place: null, value: null, chosenBy: null }
  return {
    cause: newCause('pointer', 'derived', data.place, { value: data.value }),
    facts: [fact('badCallTarget', 'derived', data, evidenceFor(data.place))],
    gaps: [],
  }
}
