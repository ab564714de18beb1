import type { Redactor } from '../redaction'

const CONVERSIONS = /%[-+ #\d.*]*[hl]*[a-zA-Z]/g
const TEXT_RUN = /[^\p{Cc}\uFFFD]{6,}/gu

/** Fits text into `size` bytes, by cutting it short or padding it with zeros, so that nothing around it moves. */
export function fitted(text: string, size: number): Uint8Array {
  const bytes = new Uint8Array(size)
  new TextEncoder().encodeInto(text, bytes)
  return bytes
}

/** Redacts the text of an assert or a `printf`. `bytes` does not include the terminating zero. */
function sharedLiteral(bytes: Uint8Array, redactor: Redactor): Uint8Array {
  const text = new TextDecoder().decode(bytes).replace(/\0+$/, '')
  const shared = redactor.text(text)
  if (shared === text) return bytes
  // If redaction removed a conversion such as `%d`, printf would read the next argument as the wrong type and could
  // fault. So all conversions are then disabled.
  const isSameFormat = String(shared.match(CONVERSIONS)) === String(text.match(CONVERSIONS))
  return fitted(isSameFormat ? shared : shared.replaceAll('%', '?'), bytes.length)
}

/**
 * Redacts data that is not a string literal. A table of numbers can look like a path, so only text that contains a
 * known private string is changed.
 */
export function sharedData(bytes: Uint8Array, redactor: Redactor): Uint8Array {
  const runs = new TextDecoder().decode(bytes).match(TEXT_RUN) ?? []
  const shared = Uint8Array.from(bytes)
  let at = 0
  for (const run of runs.filter((each) => redactor.knowsSecretIn(each))) {
    const encoded = new TextEncoder().encode(run)
    while (at < bytes.length && !encoded.every((byte, nth) => bytes[at + nth] === byte)) at++
    if (at < bytes.length) shared.set(fitted(redactor.text(run), encoded.length), at)
    at += encoded.length
  }
  return shared
}

/** Redacts a variable's initial value, and keeps its length. */
export function sharedValue(bytes: Uint8Array, isLiteral: boolean, redactor: Redactor): Uint8Array {
  if (!isLiteral) return sharedData(bytes, redactor)
  const shared = new Uint8Array(bytes.length)
  shared.set(sharedLiteral(bytes.at(-1) === 0 ? bytes.subarray(0, -1) : bytes, redactor))
  return shared
}
