// Made-up listings for the benchmarks. `>` in a line stands for the offset of the one line that starts with `<`.

export const PROLOGUE = ['LDC R1, c[0x0][0x28]', 'S2R R0, SR_TID.X', 'MOV R2, RZ']
export const SHUFFLE = ['SHFL.BFLY PT, R2, R2, 0x1, 0x1f', 'STS [R0], R2', 'EXIT']

export const times = (count: number, lines: (nth: number) => string[]): string[] =>
  Array.from({ length: count }, (_, nth) => lines(nth)).flat()

export function listing(name: string, lines: string[]): string {
  const target = `0x${(16 * lines.findIndex((line) => line.startsWith('<'))).toString(16)}`
  const body = lines.map(
    (line, nth) => `/*${(16 * nth).toString(16).padStart(4, '0')}*/ ${line.replace(/^</, '').replace('>', target)} ;`,
  )
  return `Function : ${name}\n${body.join('\n')}\n`
}

export const branches = (size: number): string[] =>
  times(size / 3, (nth) => [`ISETP.EQ.AND P0, PT, R0, 0x${nth.toString(16)}, PT`, '@P0 BRA >', 'IADD3 R2, R2, R0, RZ'])

/** Each function has 20 instructions. */
export const smallFunctions = (count: number): string =>
  times(count, (nth) => [
    listing(`k${nth}`, [...PROLOGUE, 'BSSY B0, >', ...branches(12), '<BSYNC B0', ...SHUFFLE]),
  ]).join('')
