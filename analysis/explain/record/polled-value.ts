import { littleEndian } from '../../../parsers/bytes/hex'
import { findLaunch } from '../../history/find-launch'
import type { History } from '../../history/history'
import { issuerOf } from '../../history/timeline'
import { bytesWritten, lastWrite } from '../../history/writers'
import { fact, type Fact } from '../../model/facts'
import type { Wait } from '../../model/waits'
import type { Input } from '../../workspace/inputs/input'
import { findWarp, gridOf } from '../../workspace/opened-dump'
import { Story } from './story'

const WORD = 4

/**
 * For threads that spin on a word of global memory, finds the host call that wrote the value which they keep reading.
 */
export async function polledValueWriter(history: History, input: Input, waits: readonly Wait[]): Promise<Fact | null> {
  const { poll, sample } = waits.find((wait) => wait.input === input.name && wait.poll?.seen) ?? {}
  const grid = sample?.warpId && gridOf(findWarp(history.workspace, sample.warpId).warp)
  const launch = grid && findLaunch(history, input, grid)?.launch
  if (!launch) return null
  const span = { address: BigInt(poll!.address), size: WORD }
  const buffer = history.buffers.ownerOf(span.address, issuerOf(launch).sequence)?.buffer
  const writer = buffer && (await lastWrite(history, launch, buffer, span)).writer
  const bytes = writer && (await bytesWritten(history, writer.step, span))
  if (!bytes || littleEndian(bytes) !== BigInt.asUintN(8 * WORD, BigInt(poll!.seen!))) return null
  // This is only suspected, because the kernel may have written the same value again since, as when it releases a lock.
  return fact('polledValue', 'suspected', { writer: new Story(history).writer(writer.step) })
}
