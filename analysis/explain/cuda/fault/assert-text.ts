import { stringAt } from '../../../../parsers/bytes/cursor'
import { readStaticString } from '../../../../parsers/cubin/static-data'
import { ASSERT_ARGUMENTS } from '../../../isa/abi'
import type { RegisterId } from '../../../isa/registers'
import type { Replay } from '../../../machine/replay'
import { joinWords } from '../../../machine/values'
import { type Confidence, weakest } from '../../../model/claims'
import { fact, gap, type Told } from '../../../model/facts'
import type { CodeFunction } from '../../../workspace/code/catalog'
import type { OpenedDump } from '../../../workspace/opened-dump'

const LONGEST_TEXT = 2048

/** The arguments of the call in focus, with their strings from dumped memory or else from the module's own data. */
export function explainAssert(dump: OpenedDump, { origin }: CodeFunction, replay: Replay): Told {
  const values = replay.before(replay.history.focus)
  const used: Confidence[] = []
  function argument(...registers: RegisterId[]): bigint | null {
    const known = joinWords(registers.map((id) => values.register(id)))
    if (known) used.push(known.confidence)
    return known?.value ?? null
  }
  function stringArgument(first: RegisterId): string | null {
    const address = argument(first, first + 1)
    if (!address) return null
    const captured = stringAt(dump.dump.globalMemory().read(address, LONGEST_TEXT), 0)
    return captured || ('cubin' in origin ? readStaticString(origin.cubin, address) : null)
  }
  const [condition, file] = [stringArgument(ASSERT_ARGUMENTS.condition), stringArgument(ASSERT_ARGUMENTS.file)]
  const line = Number(argument(ASSERT_ARGUMENTS.line)) || null
  return {
    facts:
      (condition ?? line) === null ? [] : [fact('assertion', weakest('derived', ...used), { condition, file, line })],
    gaps: condition === null ? [gap('assertText', null)] : [],
  }
}
