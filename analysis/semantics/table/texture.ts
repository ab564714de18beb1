import type { Instruction } from '../../../parsers/sass/model'
import { countBits, type Family, type Signature } from '../signature'

function sample({ operands }: Instruction): Signature {
  const last = operands.at(-1)
  const channels = last?.kind === 'integer' ? countBits(Number(last.value)) : 4
  return { results: 'prr', resultWidths: [Math.max(channels - 2, 0), Math.min(channels, 2)] }
}

export const TEXTURE: Family = {
  'TEX TLD TLD4 TXD TMML TXQ': sample,
}
