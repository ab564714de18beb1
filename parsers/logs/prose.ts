/** Words that people write, and programs do not print. */
export const CONVERSATION =
  /\b(?:I|I'm|I've|[Ww]e|[Yy]ou|[Mm]y|[Oo]ur|[Pp]lease|anyone|[Gg]etting|[Ss]eeing|saw|says?|means|such as|like|e\.g|usually|often|sometimes|may|might|should|would|about|[Ff]ix(?:e[sd])?|avoids?|Search for|If|How|Why)\b/
const PROSE_GOES_ON =
  /^[`'"*)]{0,3},? (?:when|while|after|if|is|was|are|means|and|or|but|errors?|happens|occurs|appears|which|that|because|with|for|during|every|can|usually|often|as|so|then|in (?:the|my|a|our|some)|on (?:the|my|a|an|our|some))\b/
const SOURCE_CODE = /^(?:#{1,6} |\[Bug\]|\/\/|\/?\*)|\b(?:case|return|except|raises?|match=|grep)\b[^:]{0,40}$|[=!]= ?$/

/** Whether a line only talks about an error, as a person would, and is not a program's report of it. */
export function isProse(text: string, found: RegExpExecArray): boolean {
  // People often paste an error after their own words, as in "I get this: RuntimeError: …". Drop those words, so that
  // they do not make a real error look like conversation.
  const before = text.slice(Math.max(0, found.index - 300), found.index).replace(/^.*: (?=[\w.]+Error: )/, '')
  const after = text.slice(found.index + found[0].length, found.index + found[0].length + 300)
  if (CONVERSATION.test(before.replace(/\S*[/\\]\S*/g, '')) || SOURCE_CODE.test(before)) return true
  const afterMessage = after.replace(/^: (?:an|the)? ?[\w/ -]{0,60}?(?:encountered|address|triggered|failure)/, '')
  if (PROSE_GOES_ON.test(afterMessage) || /^ += \d/.test(after)) return true
  if (before.split('`').length % 2 === 0 && after.includes('`')) return true
  // A program puts punctuation, a number or a word such as "error" before the message.
  return !/(?:^|[^\w\s]|\d|error|failed|failure|with|returned|hit|code|status|result|err)\s*$/i.test(before)
}
