import { hex } from '../../../parsers/bytes/hex'
import { flowOf } from '../../flow/flow'
import { allEffectsOf } from '../../semantics/effects'
import { registerLabel } from '../../semantics/registers'
import { flowBlindSpots } from '../blind-spots'
import type { Check } from '../check'

export const undefinedRegisters: Check = {
  rules: ['undefined-register'],
  run(fn, { place }) {
    const blindSpots = flowBlindSpots(fn)
    const flow = flowOf(fn)
    const isKernel =
      fn.kind === 'unknown' ? /^\S+ R1, .*c\[0x0\]/.test(fn.instructions[0]?.text ?? '') : fn.kind === 'kernel'
    if (!flow.cfg.complete || !isKernel) return { findings: [], blindSpots }
    const candidates = flow.liveness().before(0)
    const reads = allEffectsOf(fn).flatMap((effects, index) =>
      effects.reads
        .filter((register) => candidates.has(register) && flow.cfg.reachable[flow.cfg.blockOf[index]!])
        .filter((register) => flow.definitionsInAllLanes(index, register).indices.length === 0)
        .map((register) => ({ index, register })),
    )
    if (reads.length === 0) return { findings: [], blindSpots }
    const registers = [...new Set(reads.map(({ register }) => register))].sort((a, b) => a - b).map(registerLabel)
    const offsets = [...new Set(reads.map(({ index }) => hex(fn.instructions[index]!.offset)))]
    const message = `No write reaches the read of ${registers.join(', ')}.`
    return {
      findings: [
        {
          ...place,
          rule: 'undefined-register',
          severity: 'error',
          offsets,
          registers,
          related: [],
          message,
          advice: [],
        },
      ],
      blindSpots,
    }
  },
}
