import { hex } from '../../../parsers/bytes/hex'
import { InputError } from '../../../parsers/errors'
import { claim } from '../../model/claims'
import { type Fault, newFault } from '../../model/faults'
import type { Workspace } from '../../workspace/workspace'
import type { InspectOptions } from '../explanation'
import { attachJoin, unknownInstruction } from './attach-join'
import { loggedKernel } from './explain-event'
import { joinPlace } from './join'

/** `name+0x1180` as the sanitizer prints it, or `<name+4480>` as cuda-gdb does. */
function parsePlace(text: string): { kernel: string; offset: number } {
  const place = text.trim().replace(/^<(.*\d)>$/, '$1')
  const plus = place.lastIndexOf('+')
  const [kernel, digits] = [place.slice(0, Math.max(0, plus)).trim(), place.slice(plus + 1).trim()]
  if (kernel !== '' && /^(?:0x[\da-f]{1,8}|[1-9]\d{0,8}|0)$/i.test(digits)) return { kernel, offset: Number(digits) }
  throw new InputError('mismatch', `--pc takes KERNEL+OFFSET, as in scale+0x1a0 or scale+416, not "${text}"`)
}

/** Puts first the place that the user names. It becomes the place of a logged fault that has no instruction. */
export async function withNamedPlace(workspace: Workspace, faults: Fault[], options: InspectOptions): Promise<Fault[]> {
  if (options.pc === undefined) return faults
  const { kernel, offset } = parsePlace(options.pc)
  const clues = { pc: null, symbol: null, offset, frames: [], kernel, accessesMemory: false }
  const join = await joinPlace(workspace, clues, options)
  if (!join.location && join.candidates.length === 0)
    throw new InputError(
      'mismatch',
      `--pc ${options.pc}: ${join.failure ?? 'no code is open; add a cubin or a listing'}`,
    )

  const known = faults.find((fault) => fault.functionId === join.location?.fn.id && fault.offset === hex(offset))
  if (known) return [known, ...faults.filter((fault) => fault !== known)]
  const logged = faults.find(
    ({ source, functionId }) => !functionId && !['dump', 'mudmp', 'host-core'].includes(source),
  )
  const fault: Fault = {
    ...(logged ?? { ...newFault('other', '--pc'), source: 'user' }),
    kernel: loggedKernel(workspace, kernel),
    offset: hex(offset),
    unknowns: join.location ? [] : [unknownInstruction(join, true)],
    claims: [...(logged?.claims ?? []), claim('recorded', `The place, ${options.pc}, was given by hand.`)],
  }
  await attachJoin(workspace, fault, join, null)
  return [fault, ...faults.filter((each) => each !== logged)]
}
