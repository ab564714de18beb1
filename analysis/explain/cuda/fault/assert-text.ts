import { stringAt } from '../../../../parsers/bytes/cursor'
import { readStaticString } from '../../../../parsers/cubin/static-data'
import { registerId } from '../../../isa/registers'
import type { Replay } from '../../../machine/replay'
import { joinWords } from '../../../machine/values'
import type { CodeFunction } from '../../../workspace/code/catalog'
import type { OpenedDump } from '../../../workspace/opened-dump'

export interface AssertText {
  condition: string | null
  file: string | null
  line: number | null
}

/** The registers in which `__assertfail(condition, file, line, …)` takes its arguments. */
const ARGUMENT_REGISTERS = { condition: 4, file: 6, line: 8 }
const LONGEST_TEXT = 2048

/** The arguments of the call in focus, with their strings from dumped memory or else from the module's own data. */
export function assertText(dump: OpenedDump, { origin }: CodeFunction, replay: Replay): AssertText {
  const values = replay.before(replay.trace.focus)
  function stringArgument(first: number): string | null {
    const address = joinWords([first, first + 1].map((index) => values.register(registerId('R', index))))?.value
    if (!address) return null
    const captured = stringAt(dump.dump.globalMemory().read(address, LONGEST_TEXT), 0)
    return captured || ('cubin' in origin ? readStaticString(origin.cubin, address) : null)
  }
  return {
    condition: stringArgument(ARGUMENT_REGISTERS.condition),
    file: stringArgument(ARGUMENT_REGISTERS.file),
    line: values.register(registerId('R', ARGUMENT_REGISTERS.line))?.value ?? null,
  }
}
