import type { Claim, Unknown } from '../../analysis/model/claims'
import type { Paragraph } from './layout'
import type { Palette } from './palette'

export function claimLines(claims: readonly Claim[], palette: Palette): Paragraph {
  return claims.map(({ text, confidence }) => `${palette.plain(text)}  ${palette.dim(`[${confidence}]`)}`)
}

export function unknownLines(unknowns: readonly Unknown[], palette: Palette): Paragraph {
  return unknowns.map(({ what, because, remedy }) =>
    palette.plain(`Unknown: ${what}, because ${because}. ${remedy ?? ''}`),
  )
}

export function warningLines(warnings: readonly string[], palette: Palette): Paragraph {
  return warnings.map((warning) => `${palette.warning('Warning:')} ${palette.plain(warning)}`)
}
