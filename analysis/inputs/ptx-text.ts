import { requireWithin } from '../../parsers/limits'
import { startsPtx } from '../../parsers/ptx/ptx'
import type { TextFormat } from './input'

/** A PTX file, or each module in what `cuobjdump -ptx` prints. Lines keep the numbers that they have in the file. */
export const PTX_FORMAT: TextFormat = {
  name: 'PTX',
  verbatim: true,
  createReader() {
    const modules: { firstLine: number; arch: number | null; lines: string[] }[] = []
    let current: (typeof modules)[number] | null = null
    let size = 0
    return {
      addLine({ text: line, number: lineNumber }) {
        if (startsPtx(line)) modules.push((current = { firstLine: lineNumber, arch: null, lines: [] }))
        else if (line.startsWith('Fatbin ')) current = null
        if (!current) return
        requireWithin('ptxBytes', (size += line.length + 1), 'give only the kernel in question')
        current.lines.push(line)
        current.arch ??= Number(/\.target\s+sm_(\d+)/.exec(line)?.[1]) || null
      },
      finish() {
        const ptx = modules.map(({ firstLine, arch, lines }, index) => ({
          label: modules.length > 1 ? `PTX ${index + 1}` : null,
          arch,
          text: () => '\n'.repeat(firstLine - 1) + lines.join('\n'),
        }))
        return ptx.length > 0 ? { ptx } : null
      },
    }
  },
}
