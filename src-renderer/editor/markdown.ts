/** Escapes all punctuation, so that text from an input is not interpreted as Markdown in a hover. */
export function plain(text: string): string {
  return text.replace(/\s+/g, ' ').replace(/[!-/:-@[-`{-~]/g, '\\$&')
}
