import { hex } from '../../parsers/bytes/hex'
import type { Unknown } from '../model/claims'
import type { HostFacts, HostGaps, MudmpFacts, MudmpGaps } from '../model/facts/other-dumps'
import { baseName, counted, exactSize, listed } from '../model/format'
import { baseText, nullText } from './dumps'
import { cannotTell, type Phrasebook } from './phrasebook'

export const MUDMP_SENTENCES: Phrasebook<MudmpFacts> = {
  mmuFault: ({ mmu: { direction, address, level }, others }) =>
    `A ${direction} at ${address} faulted${level ? ` in the ${level.toLowerCase()}` : ''}.` +
    (others > 0 ? ` The dump has faults at ${counted(others, 'other address', 'other addresses')} too.` : ''),
  nearPointer({ matches }) {
    const [match] = matches
    if (!match) return 'It lies neither at nor shortly after any pointer among the arguments.'
    const names = matches
      .slice(0, 6)
      .map(({ argument, fieldOffset, type }) => `${baseText({ index: argument, field: fieldOffset })} (${type})`)
    const isExact = match.distance === 0
    const meaning = match.pointer === '0x0' ? ', which is null' : isExact ? ', so that pointer itself is bad' : ''
    return `That is ${isExact ? 'exactly' : `${exactSize(BigInt(match.distance))} after`} ${names.join(' or ')}${meaning}.`
  },
  stuckWaves: ({ kernels }) => `Waves of ${listed(kernels.slice(0, 8))} were still on the GPU.`,
  noWavesOf: ({ kernel }) => `The failed command's own kernel, ${kernel}, has no waves there.`,
  unmetWait: ({ command, stream, wait: { on, wanted, current, signalledBy } }) =>
    `A ${command}${stream === null ? '' : ` in stream ${stream}`} waits for ${on.replace('=', ' ')}` +
    `${signalledBy === null ? '' : `, from stream ${signalledBy},`} to reach ${wanted}; it is at ${current}.`,
  failedCommand: ({ command, error, exceptionType, stream, device }) =>
    `A ${command ?? 'GPU'} command failed with ${error}${exceptionType ? ` (${exceptionType})` : ''}` +
    `${stream === null ? '' : ` in stream ${stream} of device ${device}`}.`,
  laterRecords: ({ count }) => `${counted(count, 'later record')} of the same process may only follow from it.`,
}

export const MUDMP_UNKNOWNS: Phrasebook<MudmpGaps, Unknown> = {
  noArguments: () => cannotTell('the pointer at fault', 'the dump gives no arguments'),
  noMudmpPc: () =>
    cannotTell(
      'the faulting instruction and thread',
      'this kind of dump holds no PC of the fault, no registers and no code',
    ),
  stuckKernel: ({ hasWaves, hasName }) =>
    cannotTell(
      'the kernel that was stuck',
      `the dump gives ${hasWaves ? 'the PCs of its waves, but not their kernel' : 'no waves and no PC'}`,
      hasName ? 'The kernel named here is that of the command that failed, which may only have waited.' : null,
    ),
  noHeader: () => cannotTell('the error', "this part lacks its record's first line", 'Open the whole .mudmp file.'),
}

const VERBS = { read: 'read', write: 'wrote', atomic: 'updated', none: 'accessed' }

export const HOST_SENTENCES: Phrasebook<HostFacts> = {
  hostTrap: () => 'That is a breakpoint, or a trap that a compiler puts where code must not go.',
  divisor: ({ name, address, value }) =>
    `The divisor, ${name}${address === null ? '' : ` at ${hex(address)}`}, is ` +
    (value === 0n ? 'zero.' : `${hex(value)}, not zero, so the quotient overflowed, as with INT_MIN / -1.`),
  badJump: ({ isMapped }) =>
    `Control went to ${isMapped ? 'memory that may not be executed' : 'an address where nothing is mapped'}: a bad function pointer, or an overwritten return address.`,
  hostAccess: ({ direction, size, address }) =>
    `It ${VERBS[direction ?? 'none']} ${size ? `${counted(size, 'byte')} at ` : ''}${hex(address)}.`,
  needsAlignment: () => 'This instruction needs an address that is a multiple of its size.',
  hostNull: nullText,
  pastStack: () => 'That is beside the stack pointer, past the end of the stack.',
  shortFile: ({ path }) => `That is in the mapping of ${path}, which may have been cut short.`,
  hostMapping({ permissions, path, isRefused }) {
    if (permissions || path) return `It is mapped${permissions ? ` ${permissions}` : ''}${path ? ` from ${path}` : ''}.`
    return isRefused ? 'It is mapped, but not for this access.' : 'The core has nothing mapped there.'
  },
  signal({ threadId, program, pc, mapping, symbol, signal: { name, code } }) {
    const holder = mapping?.file ? baseName(mapping.file) : 'anonymous memory'
    const isJit = mapping && !mapping.file && mapping.permissions?.includes('x')
    const place = mapping ? `, in ${symbol ? `${symbol.name}+${symbol.offset} of ` : ''}${holder}` : ''
    return `Thread ${threadId} of ${program ?? 'the process'} got ${name}${code ? ` (${code})` : ''} at ${pc}${place}${isJit ? ', as JIT code is' : ''}.`
  },
}

const placeOnHost = (hasCode: boolean): string =>
  hasCode ? 'the function and its source line' : 'the instruction, its function and its source line'

export const HOST_UNKNOWNS: Phrasebook<HostGaps, Unknown> = {
  divisor: ({ name }) => cannotTell(`the divisor, ${name}`, 'the core does not hold that memory'),
  hostAddress: ({ hasInstruction }) =>
    cannotTell(
      'the address',
      hasInstruction ? 'the kernel gave none, and the operands do not tell' : 'the core gives none',
    ),
  sentSignal: () =>
    cannotTell(
      'the cause',
      'the signal was sent, not raised by an instruction',
      'Read what the program printed last, and "bt" in gdb.',
    ),
  noBinary: ({ file, hasCode }) =>
    cannotTell(
      placeOnHost(hasCode),
      `${file ?? 'the program'}, in the build that ran, is not at hand`,
      'Open it beside the core.',
    ),
  noDebugInfo: ({ binary, hasSymbol, hasCode }) =>
    cannotTell(
      hasSymbol ? 'the source line' : placeOnHost(hasCode),
      `${binary} has no ${hasSymbol ? 'uncompressed line info' : 'symbol'} for it`,
      'Open a copy of it built with -g.',
    ),
  stillRunning: () => cannotTell('any crash', 'the core was taken from a running process'),
}
