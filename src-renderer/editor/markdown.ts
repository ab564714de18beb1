/** Hovers are Markdown, and text from an input must stay text there: no sign in it is left to mean anything. */
export function plain(text: string): string {
  return text.replace(/\s+/g, ' ').replace(/[!-/:-@[-`{-~]/g, '\\$&')
}
