import { type Family, NO_RESULT, ONE_RESULT, pairWith } from '../opcode'

export const CONTROL: Family = {
  'BRA JMP EXIT KILL BPT BSSY BSYNC BREAK YIELD NOP NANOSLEEP DEPBAR PMTRIG': NO_RESULT,
  'BRX BRXU JMX JMXU CALL RET': { results: '', sourceWidths: [2] },
  'LEPC ULEPC': { results: 'r', resultWidths: [2] },
  'BMOV RPCMOV': { results: 'r', resultWidths: [pairWith('64')], sourceWidths: [1, pairWith('64')] },
  'ACQBULK ACQSHMINIT PREEXIT USETSHMSZ UVIRTCOUNT UGETNEXTWORKID': NO_RESULT,
  USETMAXREG: { results: 'p' },
}

export const WARP: Family = {
  'WARPSYNC ENDCOLLECTIVE BAR R2B UCGABAR_ARV UCGABAR_WAIT': NO_RESULT,
  B2R: { results: 'rp' },
  'SHFL ELECT R2UR': { results: 'pr' },
  MATCH: { results: 'pr', sourceWidths: [pairWith('U64')] },
  'VOTE VOTEU': { results: 'rp' },
  'REDUX CREDUX S2R S2UR': ONE_RESULT,
  'CS2R CS2UR': ({ modifiers }) => ({ results: 'r', resultWidths: [modifiers.includes('32') ? 1 : 2] }),
}
