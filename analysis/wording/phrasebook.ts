import type { Unknown } from '../model/claims'
import type { ThreadName } from '../model/facts/dumps'
import type { OneOf } from '../model/facts/one-of'
import { dim3Text, exactSize } from '../model/format'

/** For each kind in a table such as `FactData`, the function that turns its data into words. */
export type Phrasebook<Table, Words = string> = { [Kind in keyof Table]: (data: Table[Kind]) => Words }

export function say<Table, Words>(book: Phrasebook<Table, Words>, { kind, data }: OneOf<Table>): Words {
  return book[kind](data)
}

export const cannotTell = (what: string, because: string, remedy: string | null = null): Unknown => ({
  what,
  because,
  remedy,
})

export const threadText = ({ thread, block }: ThreadName): string =>
  `Thread ${dim3Text(thread)} of block ${dim3Text(block)}`

/** Formats a distance with its sign, such as `+ 16 GiB` or `- 4 bytes`. */
export const signedDistance = (bytes: bigint): string =>
  bytes < 0n ? `- ${exactSize(-bytes)}` : `+ ${exactSize(bytes)}`
