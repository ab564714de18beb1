// Compiles instruction forms that real libraries lack into a folder of cubins, for compare-semantics and audit-sample.
import { execFileSync, spawnSync } from 'node:child_process'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

const SOURCES = fileURLToPath(new URL('../test/fixtures/src/instructions', import.meta.url))
const PTX_TARGETS = ['sm_75', 'sm_80', 'sm_89', 'sm_90a', 'sm_100a', 'sm_103a', 'sm_120a']
const CUDA_TARGETS = ['sm_75', 'sm_80', 'sm_90', 'sm_100', 'sm_120']
const CUDA_BUILDS: Record<string, string[]> = {
  textures: ['textures.cu'],
  calls: ['calls.cu'],
  'calls-debug': ['calls.cu', '-G'],
  'calls-separate': ['calls.cu', '-rdc=true'],
}
const BITS: Record<string, number> = { b: 8, h: 16, k: 16, r: 32, u: 32, x: 32, p: 32, y: 32, l: 64, w: 64, q: 128 }
const UNIFORM = 'kuwy'
const CHOICE = /<(\d:)?([^<>]*)>/g

function expand(form: string): string[] {
  const [first] = form.matchAll(CHOICE)
  if (!first)
    return [
      form.replace(/(\$\w)\*(\d+)/g, (_, item: string, count) => `{${Array(Number(count)).fill(item).join(',')}}`),
    ]
  return first[2]!
    .split('|')
    .flatMap((_, pick) =>
      expand(
        form.replace(CHOICE, (whole, group: string | undefined, options: string, at: number) =>
          at === first.index || (group && group === first[1]) ? options.split('|')[pick]! : whole,
        ),
      ),
    )
}

/** Each kernel is written on one line, so that the line number of an error identifies it. */
function kernel(statement: string, id: number): string {
  const [before, after]: [string[], string[]] = [[], []]
  let count = 0
  const body = statement.replace(/\$(\w)/g, (_, letter: string) => {
    const kind = letter.toLowerCase()
    const [slot, type] = [count++, `b${BITS[kind]}`]
    const [value, place] = [`v${slot}`, `[lane+${slot * 32}]`]
    const isPredicate = kind === 'p' || kind === 'y'
    before.push(`.reg .${type} ${value}; .reg .pred p${slot};`)
    if (UNIFORM.includes(letter)) before.push(`ld.param.${type} ${value}, [common+${(slot % 32) * 8}];`)
    else if (letter === kind || kind === 'x') before.push(`ld.global.${type} ${value}, ${place};`)
    if (letter === 'P') after.push(`selp.b32 ${value}, 3, 5, p${slot};`)
    else if (isPredicate) before.push(`setp.ne.u32 p${slot}, ${value}, 7;`)
    if (letter !== kind) after.push(`st.global.${type} ${place}, ${value};`)
    return isPredicate ? `p${slot}` : value
  })
  return [
    `.visible .entry form${id}(.param .u64 data, .param .align 8 .b8 common[256]) {`,
    '.reg .b64 lane; .reg .b32 t; ld.param.u64 lane, [data]; mov.u32 t, %tid.x; mad.wide.u32 lane, t, 1024, lane;',
    ...before,
    body,
    ...after,
    'ret; }',
  ].join(' ')
}

/** Drops the kernels that ptxas refuses for this target, and returns how many are left. */
function assemble(kernels: readonly string[], target: string, folder: string): number {
  const [ptx, cubin] = [join(folder, `forms.${target}.ptx`), join(folder, `forms.${target}.cubin`)]
  writeFileSync(ptx, ['.version 9.0', `.target ${target}`, '.address_size 64', ...kernels].join('\n'))
  const { status, stderr, error } = spawnSync('ptxas', ['-w', '-arch', target, ptx, '-o', cubin], {
    encoding: 'utf8',
    maxBuffer: Infinity,
  })
  if (error) throw error
  if (status === 0) return kernels.length
  const refusedLines = new Set([...stderr.matchAll(/line (\d+); (?:error|fatal)/g)].map((match) => Number(match[1])))
  const kept = kernels.filter((_, at) => !refusedLines.has(at + 4))
  if (kept.length === kernels.length) throw new Error(stderr)
  return assemble(kept, target, folder)
}

const folder = process.argv[2]
if (!folder) {
  console.error('Give a folder for the cubins. nvcc and ptxas from CUDA 13 must be on PATH.')
  process.exit(2)
}
mkdirSync(folder, { recursive: true })
const forms = readFileSync(join(SOURCES, 'forms.txt'), 'utf8').split('\n')
const kernels = forms
  .filter((line) => line !== '' && !line.startsWith('#'))
  .flatMap(expand)
  .map(kernel)
for (const target of PTX_TARGETS) console.log(`${target}: ${assemble(kernels, target, folder)} forms`)
for (const target of CUDA_TARGETS)
  for (const [name, [source, ...flags]] of Object.entries(CUDA_BUILDS)) {
    const output = join(folder, `${name}.${target}.cubin`)
    execFileSync('nvcc', ['-w', '-cubin', `-arch=${target}`, ...flags, join(SOURCES, source!), '-o', output])
  }
