// Each pointer has a buffer of its own, which reaches both ways from it, so no sizes are needed.

const SPACING = 2 ** 36
const FIRST_BUFFER = 2 ** 40
/** How far from its pointer a buffer reaches. A GPU has room for a few of these, so a witness can be run. */
const REACH = 2 ** 28
/** A parameter's pointer is numbered by its place among the parameters, and these come after all such. */
export const [FIRST_INNER_BUFFER, INNER_BUFFERS] = [512, 512]
/** The module's variables lie in the last. */
export const VARIABLES_BUFFER = FIRST_INNER_BUFFER + INNER_BUFFERS

export const pointerTo = (buffer: number): number => FIRST_BUFFER + buffer * SPACING

/** The buffer that an address lies nearest to, and how far from its pointer. */
export function placeOf(address: number): { buffer: number; offset: number } {
  const buffer = Math.round((address - FIRST_BUFFER) / SPACING)
  return { buffer, offset: address - pointerTo(buffer) }
}

export function isMapped(address: number): boolean {
  const buffer = Math.round((address - FIRST_BUFFER) / SPACING)
  return (
    buffer >= 0 &&
    buffer <= VARIABLES_BUFFER &&
    address >= pointerTo(buffer) - REACH &&
    address < pointerTo(buffer) + REACH
  )
}
