import { plainText } from '../plain-text'

type Paint = (text: string) => string

/** Each paint also makes its text safe for a terminal, so all text from an input must pass through one, once. */
export type Palette = Record<'plain' | 'strong' | 'dim' | 'error' | 'warning', Paint>

const paint =
  (code: number): Paint =>
  (text) =>
    text && `\x1b[${code}m${plainText(text)}\x1b[0m`

export const COLOURS: Palette = {
  plain: plainText,
  strong: paint(1),
  dim: paint(2),
  error: paint(31),
  warning: paint(33),
}

export const NO_COLOURS: Palette = {
  plain: plainText,
  strong: plainText,
  dim: plainText,
  error: plainText,
  warning: plainText,
}
