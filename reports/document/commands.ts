import type { Fault } from '../../analysis/model/faults'
import { baseName, dim3Text } from '../../analysis/model/format'
import type { Report } from '../../analysis/model/report'
import { present } from '../../parsers/lazy'
import type { Dossier, Exhibit } from '../dossier'
import { plainText } from '../formats/plain-text'
import { code, codeBlock, type CodeLine, paragraph, type Passage } from './passages'

const MOST_FUNCTIONS = 3
const UNPACKERS: Record<string, string> = { xz: 'xz -dk', gz: 'gzip -dk', zst: 'zstd -d' }

/** Quotes text as one word for a POSIX shell, whatever an input put in it. */
export function shellWord(text: string): string {
  return /^[\w.,/+=:-]+$/.test(text) ? text : `'${plainText(text).replaceAll("'", `'\\''`)}'`
}

/** Gives the commands that decompress a file, and the name of the resulting file. */
function unpacked(input: string): { commands: string[]; name: string } {
  const given = baseName(input).replace(/^-/, './-')
  const [, name = given, extension = ''] = /^(.+)\.(xz|gz|zst)$/.exec(given) ?? []
  return { commands: extension ? [`${UNPACKERS[extension]} ${shellWord(given)}`] : [], name }
}

const shell = (commands: string[]): Passage[] =>
  codeBlock(
    commands.map((text): CodeLine => ({ text })),
    'sh',
  )

function questionsAbout({ pc, offset, block, thread, operands }: Fault): string[] {
  const registers = operands.flatMap(({ name }) => name.split(':')).filter((name) => /^U?R\d+$/.test(name))
  return present([
    block && thread && `cuda block ${dim3Text(block)} thread ${dim3Text(thread)}`,
    'backtrace',
    // cuda-gdb 13.1 fails to disassemble the first instruction that it is asked for, so this starts one instruction
    // early.
    `x/3i ${pc ?? '$pc'}${offset === '0x0' ? '' : '-16'}`,
    registers.length > 0 && `info registers ${[...new Set(registers)].join(' ')}`,
  ])
}

function dumpCommands({ inputs, faults, waits }: Report): Passage[] {
  const fault = faults.find(({ source }) => source === 'dump')
  const input = inputs.find(
    ({ name, formats }) => name === (fault ?? waits[0])?.input && formats.includes('CUDA core dump'),
  )
  if (!input) return []
  const { commands, name } = unpacked(input.name)
  const questions = fault ? questionsAbout(fault) : ['info cuda kernels', 'info cuda threads']
  const options = [`target cudacore ${name}`, ...questions].map((question) => `  -ex ${shellWord(question)}`)
  return [
    paragraph(
      fault
        ? 'With the dump, cuda-gdb shows the exception, the instruction and the registers. Those are as the warp left them, so later instructions may have changed some.'
        : 'With the dump, cuda-gdb shows where the threads stand.',
    ),
    ...shell([
      ...commands,
      ...['cuda-gdb -batch', ...options].map((part, nth) => (nth < options.length ? `${part} \\` : part)),
    ]),
  ]
}

function codeCommands({
  function: mangled,
  arch,
  binary,
  ptx,
  ptxas,
}: Pick<Exhibit, 'function' | 'arch' | 'binary' | 'ptx' | 'ptxas'>): Passage[] {
  if (mangled === null) return []
  const disassemble = (file: string): string => `cuobjdump -sass -fun ${shellWord(mangled)} ${shellWord(file)}`
  const target = ptx && /^\s*\.target\s+(sm_\w+)/m.exec(ptx)?.[1]
  if (target && arch) {
    const built = target.startsWith(arch) ? target : arch
    return [
      paragraph(
        'Without a GPU, save the PTX below as ',
        code('kernel.ptx'),
        `, compile it with ${ptxas ? `ptxas ${ptxas}` : 'the same ptxas'} and the build's own options, and compare the instructions.`,
      ),
      ...shell([`ptxas -arch=${shellWord(built)} kernel.ptx -o kernel.cubin`, disassemble('kernel.cubin')]),
    ]
  }
  if (binary === null) return []
  const { commands, name } = unpacked(binary)
  return [
    paragraph('With the binary, cuobjdump shows the instructions at these offsets.'),
    ...shell([...commands, disassemble(name)]),
  ]
}

/** Tells a reader who does not have Faultline how to see the same with NVIDIA's tools. */
export function checkingPassages({ report, exhibits }: Dossier): Passage[] {
  const concerned = new Set([...report.faults, ...report.waits, ...report.findings].map(({ functionId }) => functionId))
  const functions = exhibits.filter(({ functionId }) => concerned.has(functionId)).slice(0, MOST_FUNCTIONS)
  // An audit's report comes without exhibits.
  const fromFindings =
    exhibits.length > 0
      ? []
      : report.findings.slice(0, MOST_FUNCTIONS).flatMap((finding) => {
          const input = report.inputs.find(
            ({ name }) => finding.module === name || finding.module.startsWith(`${name}, `),
          )
          const isBinary = input && !input.formats.some((format) => /listing|dump|case/.test(format))
          return isBinary ? [{ ...finding, binary: input.name, ptx: null, ptxas: null }] : []
        })
  const distinct = new Map([...functions, ...fromFindings].map((each) => [each.functionId, each]))
  return [...dumpCommands(report), ...[...distinct.values()].flatMap(codeCommands)]
}
