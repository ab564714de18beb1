import script from './repro.py?raw'
import { mapStrings } from '../../analysis/model/claims'
import { counted, roughSize } from '../../analysis/model/format'
import type { Report } from '../../analysis/model/report'
import type { Doubt, LaunchPlan, MemorySpan, PlacedValue } from '../../analysis/model/reproducer'
import type { Reproducer } from '../../analysis/tasks/reproduce/plan'
import { bytesOfHex } from '../../parsers/bytes/hex'
import { Cubin } from '../../parsers/cubin/cubin'
import { offsetsBeforeLoading } from '../../parsers/cubin/unrelocate'
import { codeSentence } from '../contents'
import { cutCubin, namesInCubins } from '../cubin/cut-cubin'
import { type Reach, reachOf } from '../cubin/reach'
import { sharedName } from '../cubin/symbol-names'
import { renderJson } from '../formats/plain-text'
import { type Identity, type Inclusions, Redactor } from '../redaction'

const DOUBTS: Record<Doubt, string> = {
  noCause: 'no cause is known, and memory is all zeros. A full dump with --include memory does better',
  unplaced: 'the bad value could not be put in its place. A full dump with --include memory does better',
  madeUp: 'the bad value is not in the dump, so another that is as bad stands in for it',
  noPath: 'no values were found that lead the thread all the way to the instruction',
  variables: "a light dump does not say which initial value belongs to which of the module's variables",
  lacksMemory: 'the dump lacks the memory of some of its pointers, which are given zeros',
  leastGrid: "a cooperative launch's grid is not recorded, and is taken from the blocks that were on the GPU",
  sharedUnknown:
    'a light dump from a driver before 570 does not say how much dynamic shared memory the launch had, so it gets the most that it can have had. If you know, set sharedBytes in launch.json, and blocksPerSm to null',
  heapUnknown:
    'the kernel calls malloc, and a dump does not say how large the heap was. If you know, set heapBytes in launch.json',
  hang: 'a hang can depend on data, on other kernels and on other GPUs',
}

export interface ReproducerFiles {
  files: { name: string; bytes: Uint8Array }[]
  /** The pieces of the dump's memory that memory.bin is to hold, in order. */
  data: MemorySpan[]
  /** The index of the input that holds those pieces. */
  input: number
  /** Sentences that say what went into the reproducer, and what may keep it from failing. */
  contents: string[]
}

export const variablesIn = (values: readonly PlacedValue[]): string[] =>
  values.flatMap((value) => ('variable' in value ? value.variable : []))

/**
 * Redacts the plan's names to match the cut cubin. Its byte strings are in hex, so they are decoded and checked for
 * private text.
 */
function sharedPlan(plan: LaunchPlan, redactor: Redactor): LaunchPlan {
  return mapStrings(plan, (text, field) => {
    if (field === 'kernel' || field === 'variable') return sharedName(text, redactor)
    if (field === 'parameters' || field === 'bytes') redactor.check('launch.json', bytesOfHex(text))
    return text
  })
}

/** The script, its launch and its code. */
export function launchFiles(plan: LaunchPlan, reach: Reach, redactor: Redactor): ReproducerFiles['files'] {
  const text = (contents: string): Uint8Array => new TextEncoder().encode(contents)
  return [
    { name: 'repro.py', bytes: text(script) },
    { name: 'launch.json', bytes: text(renderJson(sharedPlan(plan, redactor))) },
    { name: 'kernel.cubin', bytes: cutCubin(reach, 'loadable', redactor, 'kernel.cubin') },
  ]
}

export async function reproducerFiles(
  { plan: whole, dump, cubin, image, functions, variables, doubts }: Reproducer,
  report: Report,
  include: Inclusions,
  identity: Identity,
): Promise<ReproducerFiles> {
  const { workspace } = dump
  const seeded = variablesIn([...whole.values, ...(whole.withoutCause?.values ?? [])])
  const reach = await reachOf(workspace, image ? new Cubin(image) : cubin, functions, seeded)
  const used = new Set(reach.variables.filter(({ index }) => reach.symbols.has(index)).map(({ name }) => name))
  const kept = variables.filter((value) => 'variable' in value && used.has(value.variable))
  const plan = { ...whole, values: [...kept, ...whole.values] }
  const names = namesInCubins([reach], [], (name) => workspace.services.demangle(name))
  const redactor = new Redactor(include, identity, report, names)

  const isExact = image !== null || offsetsBeforeLoading(cubin).isExact
  const size = plan.data.reduce((sum, [, length]) => sum + length, 0)
  const values = counted(plan.values.length, 'value')
  return {
    files: launchFiles(plan, reach, redactor),
    data: plan.data,
    input: dump.workspace.inputs.indexOf(dump.input),
    contents: [
      codeSentence([reach]),
      "The kernel's arguments, structs too.",
      size > 0
        ? `${roughSize(BigInt(size))} of your data, from the mappings that the arguments point into.`
        : plan.values.length > 0
          ? `Of memory, only ${values} that the failure rests on. The rest is zeros.`
          : 'Nothing of memory, which is all zeros.',
      ...[...doubts, ...(isExact ? [] : ['variables' as const])].map(
        (doubt) => `It may not fail in the same way: ${DOUBTS[doubt]}.`,
      ),
    ],
  }
}
