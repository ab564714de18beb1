import { describe, expect, it } from 'vitest'
import { fixtureText } from '../../../helpers/fixtures'
import { inspectAll, inspectText, LAUNCH_FAILURE, lines, said, text, xid } from '../../../helpers/inspect-text'

// The texts in this file are synthetic: the tools' spellings, with invented names.
const report = (name) => inspectAll([`reports/${name}.txt`])

describe('CUDA.jl', () => {
  it("gives the thread from 0, the device's stack, and the user's line first", async () => {
    const { faults, verdict } = await report('julia-exception')
    expect(faults).toMatchObject([{ thread: [76, 0, 0], block: [11, 0, 0], frames: [{}, {}, { line: 41 }] }])
    expect(verdict).toMatchObject({ headline: 'BoundsError in a Julia kernel', unknowns: [] })
    expect(said(verdict)).toMatch(/^It was thrown from blur.jl:41.*\n.*Out-of-bounds array access/)
  })

  it("reads a worker's lines as the main process relays them", async () => {
    const relayed = fixtureText('reports/julia-exception.txt').replace(/^(?=.)/gm, '      From worker 3:\t')
    const { faults, verdict } = await inspectText(relayed)
    expect([faults[0].frames.length, said(verdict)]).toEqual([3, expect.stringContaining('reported by worker 3')])
  })

  it('folds the stacks that all threads print at once, and keeps other lines of the user apart', async () => {
    const thrown = (line) =>
      [
        'ERROR: a exception was thrown during kernel execution.',
        'Stacktrace:',
        ' [1] throw_boundserror at ./abstractarray.jl:7',
        ` [2] step! at /w/step.jl:${line}`,
      ].flatMap((each) => [each, each, each])
    expect((await inspectText(lines(...thrown(8), ...thrown(9)))).faults).toMatchObject(
      [8, 9].map((line) => ({ count: 3, thread: null, frames: [{ line: 7 }, { line }] })),
    )
  })

  it.each([
    'ERROR: a DomainError was thrown during kernel execution on thread (1, 1, 1) in block (2, 1, 1).\nStacktrace not available, run Julia on debug level 2 for more details (by passing -g2 to the executable).',
    'ERROR: LoadError: KernelException: exception thrown during kernel execution on device NVIDIA A100',
  ])('says how to get the stack that %j lacks', async (pasted) => {
    const { faults, verdict } = await inspectText(pasted)
    expect([faults.length, verdict.unknowns[0].remedy]).toEqual([1, expect.stringContaining('julia -g2')])
  })
})

describe("NVHPC's errors", () => {
  it("give the directive's file and line, also beside a report that tells more", async () => {
    const hostFrames = [{ function: 'spread_meltwater', file: '/home/ada/glacier/src/melt.f90', line: 96 }]
    expect((await report('nvhpc-location')).faults).toMatchObject([{ kind: 'illegal-address', hostFrames }])
    const both = lines(fixtureText('pastes/xid-03-31.txt'), fixtureText('reports/nvhpc-location.txt'))
    expect((await inspectText(both)).faults).toMatchObject([{ source: 'xid', hostFrames }])
  })

  it("keep each rank's own line", async () => {
    const [error, ...place] = fixtureText('reports/nvhpc-location.txt').trim().split('\n').slice(1)
    const mixed = [error, ...place].flatMap((line) => [`0: ${line}`, `1: ${line.replace('96', '140')}`])
    expect((await inspectText(lines(...mixed))).faults[0].hostFrames).toMatchObject([{ line: 96 }])
  })
})

describe('an error by its number', () => {
  it.each([
    [fixtureText('reports/nvhpc-error.txt'), 'illegal-address', 'recorded'],
    [
      'call to cuMemcpyDtoHAsync returned error 719: Launch failed (often invalid pointer dereference)',
      'other',
      'recorded',
    ],
    ['cudaDeviceSynchronize() returned 716', 'misaligned-address', 'recorded'],
    ['sync failed: CUresult=715', 'illegal-instruction', 'recorded'],
    ['THCudaCheck FAIL file=a.cu line=26: cuda runtime error (59)', 'assert', 'recorded'],
    [fixtureText('reports/code-only-error.txt'), 'illegal-address', 'suspected'],
    ['[gpu 0] step 12\nsynchronize: status = 710', 'assert', 'suspected'],
  ])('is read in %j', async (pasted, kind, confidence) => {
    expect((await inspectText(pasted)).faults).toMatchObject([
      { kind, claims: expect.arrayContaining([expect.objectContaining({ confidence })]) },
    ])
  })

  it.each([
    'smtp: error code 700',
    'gpu worker ended with exit code 700',
    'error in kernels/cuda/scan.cu, line 700',
    'GPU 0: error 700.5 after 12 steps',
    'cuda_time result: 700 ms',
    'I get CUDA error 700 when I train.',
  ])('is not read in %j', (pasted) => expect(inspectText(pasted)).rejects.toMatchObject({ code: 'unrecognised' }))
})

it("does not take the number after a program's tags for srun's task", async () => {
  const { verdict } = await inspectText('[TRT] [E] 1: Error Code 1: Cuda Runtime (misaligned address)')
  expect([verdict.headline, said(verdict)]).toEqual(['Misaligned address', expect.not.stringContaining('task')])
})

describe('"unknown error"', () => {
  it.each([
    fixtureText('reports/unknown-error.txt'),
    'RuntimeError: CUDA error: unknown error',
    'failed call to cuInit: CUDA_ERROR_UNKNOWN: unknown error',
    'cupy_backends.cuda.api.runtime.CUDARuntimeError: cudaErrorUnknown: unknown error',
    'UserWarning: CUDA initialization: CUDA unknown error - this may be due to an incorrectly set up environment',
    'cudaGetDeviceCount returned 999',
    'Failed to initialize NVML: Unknown Error',
  ])('is no fault, and points to the kernel log: %j', async (pasted) => {
    const { faults, verdict } = await inspectText(pasted)
    expect([faults, verdict.claims.length]).toEqual([[], 1])
    expect(verdict.unknowns[0].remedy).toContain('dmesg')
  })

  it("is not CUDA's in a text that has no GPU", () =>
    expect(inspectText('curl: unknown error')).rejects.toMatchObject({ code: 'unrecognised' }))
})

describe("an assert's function", () => {
  it.each([
    ['T &reef::Span<T>::operator[](int) const [with T = float]', false],
    ['float lerp(float, float)', false],
    ['void Tile<N>::load(int) [with int N = 4]', false],
    ['void Tile::load(int) const', false],
    ['void check(const Shape &)', false],
    ['operator()', false],
    ['lambda [](int)->auto::operator()(int)->auto', false],
    ['void at::native::(anonymous namespace)::pick(Info<T, 2>, long) [with T = Ref<int &>]', true],
    ['void at::native::<unnamed>::pick(Info<T, 2>, long) [with T = float]', true],
    ['pick_rows', true],
  ])('%s may be the kernel: %s', async (name, mayBe) => {
    const { faults, verdict } = await inspectText(
      `a.cu:5: ${name}: block: [2,0,0], thread: [7,0,0] Assertion \`i < n\` failed.`,
    )
    expect(faults).toMatchObject([{ kernel: mayBe ? { name } : null, frames: [{ function: name }] }])
    expect([verdict.headline.endsWith(name), said(verdict).includes('the kernel called')]).toEqual([true, mayBe])
  })
})

describe('a function that ptxas added', () => {
  const GUARDRAIL = '$__internal_1_$__cuda_sm10x_tcgen05_guardrail_trap_'

  it.each([
    [fixtureText('reports/guardrail-trap.txt'), 'bmm_tiles', 'frees columns of tensor memory that are not allocated'],
    [`=> 0x7e20d8113b00 <${GUARDRAIL}of_a_later_ptxas+16>:\tBPT.TRAP 0x1`, null, 'of_a_later_ptxas.'],
    [
      `========= Trace/breakpoint trap\n=========     at ${GUARDRAIL}phase_invalid_during_alloc+0x10\n=========         Device Frame: mm()+0x90 in mm.cu:31`,
      'mm()',
      'at mm.cu:31 failed, phase_invalid_during_alloc',
    ],
  ])("is the diagnosis, if it is a guardrail's: %j", async (pasted, kernel, words) => {
    const { faults, verdict } = await inspectText(pasted)
    expect(faults).toMatchObject([
      { kind: 'trap', title: 'Failed tcgen05 guardrail', kernel: kernel && { name: kernel } },
    ])
    expect(verdict.claims[0].text).toContain(words)
  })

  it("points to the mask, if it is a shuffle's or a vote's", async () => {
    expect(said((await report('shuffle-helper')).verdict)).toMatch(
      /^Check the mask of the shuffle at lanes.cuh:14.*lane 20.*\[suspected\]/,
    )
    const vote = (what) => inspectText(`========= ${what}\n=========     at __cuda_sm70_votesync_ballot+0x20`)
    expect(await vote('Illegal instruction')).toMatchObject({
      faults: [{ kernel: null }],
      verdict: { claims: [{ text: expect.stringContaining('mask of the vote.') }, {}] },
    })
    expect(said((await vote('Stack overflow')).verdict)).not.toContain('mask')
  })
})

describe('cuda-gdb', () => {
  const FOCUS =
    '[Current focus set to CUDA kernel 0, grid 1, block (0,0,0), thread (3,0,0), device 0, sm 0, warp 0, lane 3]'
  const fault = (name, ...rest) =>
    lines(FOCUS, `CUDA Exception: Warp ${name}`, 'The exception was triggered at PC 0x7f0000000100  k', ...rest)

  it.each([
    ['with', (pasted) => pasted],
    ['without', (pasted) => pasted.replace(/^Opening.*\n/gm, '')],
  ])('does not take the banners of several dumps for one hang, %s their names', async (_, change) => {
    const { verdict, waits } = await inspectText(change(fixtureText('reports/gdb-several-dumps.txt')))
    expect([verdict.headline, waits.length]).toEqual([
      expect.stringMatching(/^No exception; 2 processes stopped in/),
      2,
    ])
  })

  it('takes a bare list of kernels for a hang in all of them', async () => {
    const row = (nth, name) => `  ${nth}      -   ${nth} 4471 Active 0x0f (4,1,1) (512,1,1) ${name}()`
    const { verdict, waits } = await inspectText(lines(`*${row(0, 'gather<true>')}`, row(1, 'ncclDevKernel_AllReduce')))
    expect(waits.map(({ kernel }) => kernel.name)).toEqual(['gather<true>', 'ncclDevKernel_AllReduce'])
    expect(verdict.headline).toBe('No exception; still running: gather<true> and ncclDevKernel_AllReduce')
  })

  it('takes frames and the offset from "info line", however gdb wrapped it', async () => {
    const parts = [
      'Line 10 of "/src/copy.cuh"',
      'starts at address 0x7f00000000e0 <_Z1kv+224>',
      'and ends at 0x7f0000000120 <_Z1kv+288> inlined from _Z4copyPi at line 17 of k.cu.',
    ]
    const frames = [
      { function: 'copy(int*)', file: '/src/copy.cuh', line: 10, inlined: true },
      { function: 'k', file: 'k.cu', line: 17 },
    ]
    for (const glue of [' ', '\n   '])
      expect((await inspectText(fault('Illegal Address', parts.join(glue)))).faults).toMatchObject([
        { offset: '0x100', frames },
      ])
    const elsewhere = parts.join(' ').replace('0x7f0000000120', '0x7f0000000100')
    expect((await inspectText(fault('Illegal Address', elsewhere))).faults).toMatchObject([
      { offset: null, frames: [{ line: null }] },
    ])
  })

  it.each([' ', '\n    '])('takes what a frame with no PC says is inlined', async (glue) => {
    const frame = ['ring ()', 'at /nccl/prims.h:128', 'in _Z4waitv inlined from prims.h:227'].join(glue)
    expect((await inspectText(lines(FOCUS, frame))).waits).toMatchObject([
      {
        frames: [
          { function: 'wait()', line: 128, inlined: true },
          { function: 'ring', line: 227 },
        ],
      },
    ])
  })

  it.each([
    ['Illegal Address', 'LDG.E.64 R0,desc[UR4][R6.64+0x10]', { address: '0x7f0000001010', size: 8, direction: 'read' }],
    ['Illegal Address', 'STG.E [R8.U32+UR6],R0', { address: '0x500080004', space: 'global' }],
    ['Illegal Address', 'LDGSTS.E.128 [R8],desc[UR4][R6.64]', { address: '0x7f0000001000' }],
    ['Out-of-range Address', 'LDS R0,[R8.X4+0x4]', { address: '0x200004', space: 'shared' }],
    ['Illegal Address', 'LDG.E R0,[R8.64]', null],
    ['Misaligned Address', 'LDG.E R0,[R6.64]', null],
  ])('gives the address of %s at %s from the registers', async (name, instruction, access) => {
    const registers = ['R6 0x1000', 'R7 0x7f00', 'R8 0x80000', 'UR6 0x4', 'UR7 0x5']
    const { faults } = await inspectText(fault(name, `*> 0x7f0000000100 <k+256>:\t${instruction}`, ...registers))
    expect(faults).toMatchObject([{ access: access && { ...access, confidence: 'suspected' } }])
  })

  it("finds the register pair that points into an Xid's page, also in another file", async () => {
    const [dmesg, ...session] = fixtureText('reports/gdb-registers-no-code.txt').split('\n')
    const told = async (log) => said((await inspectAll([text(lines(...session)), text(log, 'dmesg')])).verdict)
    expect(await told(dmesg)).toMatch(/^R6:R7 holds 0x3a155e42340, in the page/)
    expect(await told(dmesg.replace('55e42000', '55e43000'))).not.toContain('holds')
  })
})

it("leads with initcheck's report of a copy, and keeps each call apart", async () => {
  const copy = (line) =>
    [
      'Host API memory access error at host access to 0x7f2400000000 of size 400 bytes',
      '    Uninitialized access at 0x7f2400000040 on access by cudaMemcpy source',
      '    Saved host backtrace up to driver entry point at error',
      '        Host Frame: cudaMemcpy [0x6b25e] in app',
      `        Host Frame: fetch(int) in io.cu:${line} [0x8df4] in app`,
      '',
    ].map((each) => `========= ${each}`)
  const { faults, verdict } = await inspectText(lines(...copy(25), ...copy(25), ...copy(31)))
  expect(verdict).toMatchObject({ headline: 'Uninitialised memory read by cudaMemcpy', unknowns: [] })
  expect(faults).toMatchObject([
    { count: 2, access: { address: '0x7f2400000040' }, hostFrames: [{ function: 'fetch(int)', line: 25 }] },
    { count: 1, hostFrames: [{ line: 31 }] },
  ])
})

describe('an Xid beside a launch failure', () => {
  const beside = (number) => inspectAll([text(LAUNCH_FAILURE, 'app'), text(xid(number, 'pid=7, Ch 8'), 'dmesg')])

  it.each([
    ...[46, 156, 173, 175].map((number) => [number, 'derived']),
    ...[32, 39, 40, 41, 69, 109].map((number) => [number, 'suspected']),
  ])('%i leads, and sends nobody to the sanitizer', async (number, machine) => {
    const { faults, verdict } = await beside(number)
    expect([faults, verdict.headline]).toMatchObject([[{ machine }], expect.stringContaining(`(Xid ${number})`)])
    expect(JSON.stringify(verdict.unknowns)).toMatch(/^(?!.*sanitizer).*nvidia-bug-report/)
  })

  it('is shown even if it is unknown', async () => {
    expect(said((await beside(244)).verdict)).toContain('Xid 244 on GPU 0000:3b:00, which Faultline does not know')
  })
})
