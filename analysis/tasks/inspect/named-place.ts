import { hex } from '../../../parsers/bytes/hex'
import { InputError } from '../../../parsers/errors'
import type { InspectOptions } from '../../explain/explanation'
import { loggedKernel } from '../../explain/logs/explain-event'
import { joinPlace } from '../../explain/logs/join'
import { withJoin } from '../../explain/logs/with-join'
import { type ExplainedFault, fact, gap, newFault } from '../../model/facts'
import { JOIN_FAILURES } from '../../wording/logs'
import { say } from '../../wording/phrasebook'
import type { Workspace } from '../../workspace/workspace'

/** Reads `name+0x1180` as the sanitizer prints it, or `<name+4480>` as cuda-gdb does. */
function parsePlace(text: string): { kernel: string; offset: number } {
  const place = text.trim().replace(/^<(.*\d)>$/, '$1')
  const plus = place.lastIndexOf('+')
  const [kernel, digits] = [place.slice(0, Math.max(0, plus)).trim(), place.slice(plus + 1).trim()]
  if (kernel !== '' && /^(?:0x[\da-f]{1,8}|[1-9]\d{0,8}|0)$/i.test(digits)) return { kernel, offset: Number(digits) }
  throw new InputError('mismatch', `--pc takes KERNEL+OFFSET, as in scale+0x1a0 or scale+416, not "${text}"`)
}

/**
 * Puts the fault at the location given with `--pc` first. If no fault is known there, the location is given to a logged
 * fault that has no instruction, or else to a new fault.
 */
export async function withNamedPlace(
  workspace: Workspace,
  faults: ExplainedFault[],
  options: InspectOptions,
): Promise<ExplainedFault[]> {
  if (options.pc === undefined) return faults
  const { kernel, offset } = parsePlace(options.pc)
  const clues = { pc: null, symbol: null, offset, frames: [], kernel, accessesMemory: false }
  const join = await joinPlace(workspace, clues, options)
  if (!join.location && join.candidates.length === 0)
    throw new InputError(
      'mismatch',
      `--pc ${options.pc}: ${join.failure ? say(JOIN_FAILURES, join.failure) : 'no code is open; add a cubin or a listing'}`,
    )

  const known = faults.find((fault) => fault.functionId === join.location?.fn.id && fault.offset === hex(offset))
  if (known) return [known, ...faults.filter((fault) => fault !== known)]
  const logged = faults.find(
    ({ source, functionId }) => !functionId && !['dump', 'mudmp', 'host-core'].includes(source),
  )
  const fault: ExplainedFault = {
    ...(logged ?? { ...newFault('other', '--pc'), source: 'user' }),
    kernel: loggedKernel(workspace, kernel),
    offset: hex(offset),
    gaps: join.location ? [] : [gap('notJoined', { ...join, hasOffset: true })],
    facts: [...(logged?.facts ?? []), fact('givenByHand', 'recorded', { place: options.pc })],
  }
  return [await withJoin(workspace, fault, join, null), ...faults.filter((each) => each !== logged)]
}
