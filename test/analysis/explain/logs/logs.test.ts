import { describe, expect, it } from 'vitest'
import { inspectAll, inspectText } from '../../../helpers/inspect-text'

// The texts in this file are synthetic: the tools' spellings, with invented names.
const sanitizer = (...lines) => lines.map((line, index) => `========= ${index ? '    ' : ''}${line}`).join('\n')
const BY = 'by thread (3,0,0) in block (1,2,0)'
const FOCUS =
  '[Switching focus to CUDA kernel 0, grid 1, block (0,0,0), thread (5,0,0), device 0, sm 0, warp 0, lane 5]'

describe('samples', () => {
  it.each([
    ['san-01-cuda-memcheck.txt', { kind: 'out-of-range-address', offset: '0x9d8', frames: [{ line: 88 }] }],
    ['san-02-at-offset-in-file.txt', { kernel: { name: 'route_tokens_kernel' }, access: { size: 16 } }],
    ['san-04-kernel-plus-offset.txt', { offset: '0x7c0', block: [0, 5, 1], access: { direction: 'write' } }],
    ['san-08-device-frames.txt', { kernel: { name: 'sum_cols' }, offset: '0x70', frames: { length: 4 } }],
    ['san-10-synccheck.txt', { kind: 'barrier-divergence', offset: '0x12d8', frames: [{ line: 9 }] }],
    ['san-11-racecheck.txt', { kind: 'race', offset: '0x3b0', frames: [{ file: 'unpack.cuh', line: 57 }] }],
    ['san-12-name-elided-fenced.md', { kind: 'illegal-instruction', offset: '0x9a0' }],
    ['gdb-01-core-banner.txt', { pc: '0x7f10aa5003d0', currentPc: '0x7f10aa500410', offset: null }],
    ['gdb-02-live-signal-wrapped.txt', { pc: null, launch: { grid: [1, 1024, 8] }, thread: [64, 0, 0] }],
    ['gdb-04-errorpc-disassembly-registers.txt', { offset: '0x11a40', currentOffset: '0x11a60' }],
    ['drv-01-coredump-stack.txt', { kernel: { name: 'scatter_ids(int*, int)' }, currentPc: '0x7f10aa500410' }],
    ['drv-02-warp-exited.txt', { kernel: null, pc: '0x7f10aa5003d0' }],
    ['xid-01-13-syslog.txt', { kind: 'illegal-instruction', pc: null, access: null }],
    ['xid-03-31.txt', { access: { address: '0x210456a000', direction: 'read' } }],
    ['app-04-nccl-watchdog.txt', { kind: 'illegal-address', pc: null, offset: null, frames: [] }],
    ['app-05-device-assert.txt', { kind: 'assert', count: 3, thread: [40, 0, 0], frames: [{ line: 212 }] }],
  ])('%s is one fault', async (name, fault) => {
    expect((await inspectAll([`pastes/${name}`])).faults).toMatchObject([fault])
  })

  it.each([
    ['gdb-05-x-i.txt', [{ offset: '0x190', waitingOn: '@P0 BRA 0x1e0' }]],
    ['gdb-06-two-pcs-hang.txt', [{ offset: '0x280' }, { offset: '0x470' }]],
    ['gdb-07-bt.txt', [{ frames: [{ line: 27 }, { line: 71 }] }]],
    ['gdb-09-info-cuda-warps-lanes.txt', [{ threads: 2 }, { pc: '0x203a415e0', threads: 2 }]],
    ['gdb-10-hang-cluster-threads.txt', [{ threads: 512 }, { threads: 256 }]],
    ['gdb-12-user-triggered-dump.txt', [{ kernel: { name: 'poll_kernel' } }]],
    ['gdb-13-registers-no-errorpc.txt', [{ offset: '0xb20' }]],
  ])('%s blames nothing, and shows where threads stood', async (name, waits) => {
    expect(await inspectAll([`pastes/${name}`])).toMatchObject({ faults: [], waits })
  })

  it('says what an address means, and how to capture a location that is missing', async () => {
    const [far, bare] = await Promise.all(
      ['san-05-access-to', 'app-01-pytorch'].map((name) => inspectAll([`pastes/${name}.txt`])),
    )
    expect(far.verdict.claims).toContainEqual(expect.objectContaining({ text: expect.stringContaining('4 × 2^32') }))
    expect(bare.verdict.unknowns[0].remedy).toContain('faultline capture -- COMMAND')
  })
})

describe('other spellings', () => {
  it.each([
    [
      sanitizer('Invalid __global__ atomic of size 8 bytes', 'at 0x3b0 in void k<long,Deg<int=8>>(long*)', BY),
      { kernel: { name: 'void k<long,Deg<int=8>>(long*)' }, offset: '0x3b0', access: { direction: 'atomic' } },
    ],
    [
      sanitizer(
        'Invalid __shared__ read of size 16 bytes',
        'at copy_tile in tile.h:236',
        BY,
        'Address 0x8 is misaligned',
      ),
      { kind: 'misaligned-address', offset: null, frames: [{ function: 'copy_tile', line: 236 }] },
    ],
    [
      sanitizer('Uninitialized __global__ memory read of size 4 bytes', 'at k(int *)+0x70', BY, 'Address 0x7f00'),
      { kind: 'other', access: { address: '0x7f00', size: 4 } },
    ],
    [
      sanitizer(
        'Invalid __local__ write of size 1 bytes',
        'at 0x90 in C:\\src\\a b\\k.cu:7:put(int)',
        BY,
        'Device Frame:C:\\src\\k.cu:12:k() [0x40]',
      ),
      { kind: 'out-of-range-address', kernel: { name: 'k()' }, frames: [{ file: 'C:\\src\\a b\\k.cu' }, { line: 12 }] },
    ],
    [sanitizer('Out-of-range shared or local address', 'at k+0x10', BY), { kind: 'out-of-range-address' }],
    [sanitizer('Misaligned shared or local address', 'at k+0x10', BY), { kind: 'misaligned-address' }],
    [sanitizer('Warp illegal address', 'at k+0x10', BY), { kind: 'illegal-address', block: [1, 2, 0] }],
    [sanitizer('Trace/breakpoint trap', 'at k+0x10', BY), { kind: 'trap' }],
    [sanitizer('Stack overflow', 'at k+0x10', BY), { kind: 'stack-overflow' }],
    [sanitizer('Some error of a later version', 'at k+0x10', BY), { kind: 'other', offset: '0x10' }],
    [`Invalid global read of size 4 bytes\nat k+0x20 in k.cu:3\n${BY}`, { offset: '0x20', thread: [3, 0, 0] }],
    [
      sanitizer(
        'WARN:(Warp Level Programming) Potential RAW hazard detected at __shared__ 0xf4 in block (2, 0, 0) :',
        'Write Thread (24, 0, 0) at 0x00001ab0 in scan.cuh:146:_Z4scanv',
        'Read Thread (25, 0, 0) at 0x1b00 in scan.cuh:151:_Z4scanv',
      ),
      { kind: 'race', kernel: { name: 'scan()' }, offset: '0x1ab0', thread: [24, 0, 0], access: { address: '0xf4' } },
    ],
    [
      `CUDA Exception: Warp MMU Fault\nThe exception was triggered at PC 0x555555ef1200 (bug.cpp:11)\n\nThread 1 "a.out" received signal CUDA_EXCEPTION_30, Warp MMU Fault.\n${FOCUS}\n0x0000555555ef1210 in fill<<<(1,1,1),(8,1,1)>>> (p=0x0) at bug.cpp:12`,
      { kind: 'illegal-address', kernel: { name: 'fill' }, frames: [{ line: 11 }], currentPc: '0x555555ef1210' },
    ],
    [
      `Program received signal SIGTRAP, Trace/breakpoint trap.\n${FOCUS}\n0x00007f0000000090 in quit()<<<(1,1,1),(8,1,1)>>> ()`,
      { kind: 'trap', thread: [5, 0, 0] },
    ],
    [
      "NVRM: Xid (PCI:0000:cb:00): 13, pid='<unknown>', name=<unknown>, Graphics SM Warp Exception on (GPC 7, TPC 7, SM 0): Out Of Range Address\nNVRM: Xid (PCI:0000:cb:00): 43, pid=7, name=python, Ch 00000008",
      { kind: 'out-of-range-address' },
    ],
    [
      'NVRM: Xid (PCI:0000:cb:00): 109, pid=7, Ch 00000008, errorString CTX SWITCH TIMEOUT, Info 0x5',
      { kind: 'timeout' },
    ],
    [
      '[ 91.5] MTGPU:  12:   * MMU status (0x01 | 0x02): PC = 21, Reading from 0x80AA003400, MCU L1(IP1 Global), Fault (Page Table).\n[ 91.6] MTGPU:  12:   Recovery 1: Core = 1, PID = 7, Guilty Lockup',
      { kind: 'illegal-address', pc: null, access: { address: '0x80aa003400', direction: 'read' } },
    ],
    [
      'unknown:0: unknown: block: [1,0,0], thread: [2,0,0] Assertion `index out of bounds: 0 <= tmp4 < 8` failed.\nRuntimeError: CUDA error: device-side assert triggered',
      { kind: 'assert', kernel: null, frames: [], thread: [2, 0, 0] },
    ],
    [
      'CUDA Exception: Warp Illegal Address\n*=> 0x0000555555c08620 <+32>:\tST.E [R6.64], R5',
      { pc: '0x555555c08620', currentPc: '0x555555c08620', offset: '0x20', instruction: 'ST.E [R6.64], R5' },
    ],
    [
      'Illegal access to address (@global)0xd80 detected.\nProgram received signal CUDA_EXCEPTION_1, Lane Illegal Address.',
      { kind: 'illegal-address', access: { address: '0xd80', space: 'global' } },
    ],
    [
      `CUDA Exception: Warp Misaligned Address\nThe exception was triggered at PC 0x7f0000000fb0  attend<64>(int)  (copy.cuh:9)\n${FOCUS}\n0x00007f0000000fe0 in copy<16>\n   <<<(1,3,2),(32,4,1)>>> (dst=0x7f00)\n    at /src/copy.cuh:9`,
      { kernel: { name: 'attend<64>(int)' }, launch: { block: [32, 4, 1] } },
    ],
  ])('%s', async (pasted, fault) => {
    expect((await inspectText(pasted)).faults).toMatchObject([fault])
  })

  it.each([
    ['When I run it I get: RuntimeError: CUDA error: misaligned address', 'misaligned-address'],
    ['2026-03-04T10:15:42Z CUDA error: misaligned address', 'misaligned-address'],
    ['MUSA error: the launch timed out and was terminated', 'timeout'],
    [
      'cupy_backends.cuda.api.runtime.CUDARuntimeError: cudaErrorIllegalAddress: an illegal memory access was encountered',
      'illegal-address',
    ],
    [
      'E1120 10:59:55.894873   35 client.cc:30] Execution of replica 0 failed: INTERNAL: CUDA_ERROR_MISALIGNED_ADDRESS: misaligned address',
      'misaligned-address',
    ],
    [
      'numba.cuda.cudadrv.driver.CudaAPIError: [700] Call to cuMemcpyDtoH results in UNKNOWN_CUDA_ERROR',
      'illegal-address',
    ],
    [
      'ERROR: CUDA error: an illegal instruction was encountered (code 715, ERROR_ILLEGAL_INSTRUCTION)',
      'illegal-instruction',
    ],
    ['CUDA error 716 at ggml-cuda.cu:7036: misaligned address', 'misaligned-address'],
    ['GPUassert: an illegal memory access was encountered main.cu 31', 'illegal-address'],
    ["node:1:1 [0] enqueue.cc:1 NCCL WARN Cuda failure 'an illegal memory access was encountered'", 'illegal-address'],
    ['Warp CUDA error 700: an illegal memory access was encountered (in function free, warp.cu:4)', 'illegal-address'],
    ['Error: DriverError(CUDA_ERROR_ILLEGAL_ADDRESS, "an illegal memory access was encountered")', 'illegal-address'],
    ['  what():  CUDA error: unspecified launch failure', 'other'],
    ['pycuda._driver.LogicError: cuCtxSynchronize failed: invalid program counter', 'invalid-pc'],
    [
      '========= Program hit cudaErrorIllegalAddress (error 700) due to "an illegal memory access was encountered" on CUDA API call to cudaFree.',
      'illegal-address',
    ],
  ])('%s', async (pasted, kind) => {
    expect((await inspectText(pasted)).faults).toMatchObject([{ kind, kernel: null, pc: null }])
  })
})

describe('what is no fault', () => {
  it.each([
    'I keep getting CUDA error: an illegal memory access was encountered with batch size 8.',
    'The message "CUDA error: misaligned address" means that a pointer is not aligned.',
    'An illegal memory access was encountered when the sequence was long.',
    'This release removes a cause of cudaErrorIllegalAddress in the sampler.',
    'Use compute-sanitizer to find an Invalid __global__ read of size 4 bytes in a kernel.',
    'cuda-gdb then prints CUDA Exception: Warp Illegal Address and stops there.',
    '    case cudaErrorIllegalAddress:\n      return "bad address";',
    'if (status == CUDA_ERROR_ILLEGAL_ADDRESS) abort();',
    'Illegal instruction\nat startup, on an old CPU',
    "thread 'main' panicked: misaligned address",
    'RuntimeError: HIP error: an illegal memory access was encountered',
    '========= test session starts =========\nERROR 42\nGPU P100\nEXIT',
    'Xid 31 is an MMU fault.',
    '\0\x01\x02\x03'.repeat(64),
  ])('refuses %j', async (pasted) => {
    await expect(inspectText(pasted)).rejects.toMatchObject({ name: 'InputError', code: 'unrecognised' })
  })

  it.each([
    ['RuntimeError: CUDA error: out of memory', 'not the error that a crashed kernel leaves'],
    ['========= COMPUTE-SANITIZER\n========= ERROR SUMMARY: 0 errors', 'found nothing'],
    ['RuntimeError: CUDA error: CUBLAS_STATUS_EXECUTION_FAILED when calling `cublasSgemm()`', "earlier kernel's crash"],
    ['RuntimeError: cuDNN error: CUDNN_STATUS_EXECUTION_FAILED', "earlier kernel's crash"],
    ["========= Error: process didn't terminate successfully\n========= ERROR SUMMARY: 0 errors", 'did not see'],
    ['========= Program hit cudaErrorInvalidValue (error 1) on CUDA API call to cudaMemcpy.', 'cudaMemcpy'],
    ['========= LEAK SUMMARY: 64 bytes leaked in 1 allocations', '64 bytes leaked'],
    ['*> 0x7fe23f7a0100 <k+256>:\tLDG.E R6,[R6.64]\n=> 0x7fe23f7a0110 <k+272>:\tEXIT', 'an error PC, k+0x100'],
    ['NVRM: Xid (PCI:0000:01:00): 250, Channel ID 00000052', 'Xid 250'],
  ])('explains %j', async (pasted, words) => {
    const { faults, verdict } = await inspectText(pasted)
    expect(faults).toEqual([])
    expect(verdict.claims[0].text).toContain(words)
  })
})
