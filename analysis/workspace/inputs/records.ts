import { unlessDamaged } from '../../../parsers/errors'
import { isRecord, ProcessRecord } from '../../../parsers/record/record'
import type { BinaryFormat, InputContents } from './input'

export const passedOver = (why: string): string => `a record that is passed over: ${why}`

/**
 * A record only adds detail to a dump or a log, so an unreadable record is noted as damage and does not stop the
 * analysis.
 */
export const RECORD_FORMAT: BinaryFormat = {
  name: 'record',
  recognises: isRecord,
  read: (source) =>
    unlessDamaged<InputContents>(
      () => ({ record: new ProcessRecord(source) }),
      ({ message }) => ({ damage: [passedOver(message)] }),
    ),
}
