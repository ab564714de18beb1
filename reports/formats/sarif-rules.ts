import type { FaultKind } from '../../analysis/model/faults'
import { FAULT_TITLES } from '../../analysis/model/format'

/** A rule's title, what it means, and what to do. */
const RULES: Record<string, [title: string, meaning: string, help: string]> = {
  'undefined-register': [
    'A register is read and never written',
    'No path from the entry of the function to this read writes the register.',
    'In compiled code this is a fault of the compiler. Try another ptxas version or level with "faultline compilers".',
  ],
  'maybe-undefined-register': [
    'A register may be read before it is written',
    'On some path from the entry of the function, this read comes before any write of the register.',
    'Look for a variable that is not set on every path. If there is none, compare builds with "faultline compilers".',
  ],
  'cache-policy': [
    'A cache policy does not reach its access',
    'An access with a cache hint reads its descriptor from registers that do not hold the policy that was made for it.',
    'Drop the hint, or build with a ptxas version or level that has no such finding. "faultline compilers" tables them.',
  ],
  'unconverged-warp': [
    'A warp-wide instruction can be reached by part of a warp',
    'The instruction needs all lanes of the warp together, and a branch before it can split them.',
    'Make the condition the same for the whole warp, or put __syncwarp() before the instruction.',
  ],
  'misaligned-stack': [
    'A wide stack access is misaligned',
    'An access of 8 or 16 bytes is at a constant offset in the stack frame that is no multiple of its size, so it faults if it runs.',
    'Align the local variable that is cast to a wider type, with alignas. If there is no such cast, compare builds with "faultline compilers".',
  ],
  'wrong-value': [
    'The machine code does not do what its PTX says',
    'On one launch, for which the PTX defines the result, the SASS that ptxas built from it gives another.',
    'Build with a ptxas version or level that has no such finding. "faultline compilers" tables them, and "faultline reproduce" writes a script for a report to NVIDIA.',
  ],
  hang: [
    'A kernel does not end',
    'The dump holds no exception, and its threads were waiting or running when it was taken.',
    'Run "faultline inspect" on the dump to see who waits for whom.',
  ],
}

/** Describes a SARIF rule, with the descriptions and the help that GitHub's code scanning asks for. */
export function sarifRule(id: string): object {
  const kind = FAULT_TITLES[id as FaultKind] ?? id
  const [title, meaning, help] = RULES[id] ?? [
    kind,
    `A dump or a log shows that a program stopped with this fault: ${kind.toLowerCase()}.`,
    'Run "faultline inspect --verbose" on the input for the cause and its evidence, and "faultline reproduce" on a dump to launch the kernel again.',
  ]
  return { id, shortDescription: { text: title }, fullDescription: { text: meaning }, help: { text: help } }
}
