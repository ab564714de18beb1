import { describe, expect, it } from 'vitest'
import { fixtureText } from '../../../helpers/fixtures'
import { inspectAll, inspectText, LAUNCH_FAILURE, lines, said, text, xid } from '../../../helpers/inspect-text'

// The texts in this file are synthetic: the tools' spellings, with invented names.

describe('samples', () => {
  it.each([
    ['printf-assert', { kind: 'assert', source: 'printf', count: 3, frames: [{ line: 88 }] }],
    ['printf-timeout', { kind: 'timeout', source: 'printf', count: 2 }],
    [
      'gdb-line-dropped',
      {
        frames: [
          { line: 73, inlined: true },
          { file: 'spread.cu', line: 29 },
        ],
      },
    ],
    ['gdb-registers', { operands: [{ name: 'UR12', value: '0x4a0', confidence: 'suspected' }] }],
    ['nvlink-xid', { machine: 'derived', title: 'Machine fault: NVLink error (Xid 149)' }],
    ['nvlink-runtime', { machine: 'suspected', source: 'runtime' }],
    ['xid-then-launch-failure', { machine: 'derived', source: 'xid' }],
    [
      'xid-esr-only',
      { kind: 'out-of-range-address', claims: [{ confidence: 'suspected' }, { confidence: 'suspected' }] },
    ],
    ['short-error-name', { kind: 'illegal-address', count: 2 }],
    ['bare-error', { kind: 'misaligned-address' }],
    ['shared-no-direction', { kind: 'out-of-range-address', access: { space: 'shared', size: 1024, direction: null } }],
    ['mbarrier', { kind: 'other', title: 'Missing wait on an mbarrier' }],
    ['tensor-memory-leak', { title: 'Tensor memory leak', machine: null }],
    ['progress-report', { source: 'driver', pc: '0x7feee37a01a0' }],
    ['race-warning', { kind: 'race', offset: '0xf0' }],
  ])('%s is one fault', async (name, fault) => {
    expect((await inspectAll([`reports/${name}.txt`])).faults).toMatchObject([fault])
  })
})

describe('the machine', () => {
  it.each([
    xid(48, "pid='<unknown>', name=<unknown>, An uncorrectable double bit error (DBE) has been detected on GPU"),
    xid(62, '0000f8a4 00000000 00000000'),
    xid(64, 'Row Remapper Error: (0x00000000a1b2c3d4) - All reserved rows for bank are remapped'),
    xid(140, 'An uncorrectable ECC error detected (possible firmware handling failure) DRAM:-1, LTC:0'),
    ...[144, 145, 146, 147, 148, 149, 150].map((number) => xid(number, 'UNIT_X Fatal   XC0 i0 Link 03 (0x1 0x2)')),
    xid(154, 'GPU recovery action changed from 0x0 (None) to 0x2 (Node Reboot Required)'),
    'Jan  9 04:00:01 n7 kernel: nvidia-nvswitch2: SXid (PCI:0000:86:00.0): 24007, Fatal, Link 28 sourcetrack timeout error',
    'RuntimeError: CUDA error: uncorrectable NVLink error detected during the execution',
    'cuStreamSynchronize failed: CUDA_ERROR_NVLINK_UNCORRECTABLE',
    'CUDA error 214 at step.cu:9',
  ])('is to blame for %s', async (pasted) => {
    const { faults, verdict } = await inspectText(lines(LAUNCH_FAILURE, pasted))
    expect(faults[0].machine).toBe('derived')
    expect(said(verdict)).toContain('This is the machine, not your kernel')
  })

  it.each([
    xid(94, 'pid=9, name=python, Contained: SM (0x1). RST: No, D-RST: No'),
    xid(45, 'pid=9, name=python, Ch 00000002 caused by previous Xid 145'),
    'cudaStreamSynchronize returned cudaErrorContained',
  ])('is only suspected for %s', async (pasted) => {
    expect((await inspectText(pasted)).faults).toMatchObject([{ machine: 'suspected' }])
  })

  it.each([
    xid(145, 'RLW_RXPIPE Nonfatal XC0 i0 Link 13 (0x0409a0c2 0x00000008)'),
    xid(63, 'Row Remapper: New row (0x00000000a1b2c3d4) marked for remapping, reset gpu to activate.'),
    xid(45, 'pid=9, name=python, Ch 00000002'),
    xid(154, 'GPU recovery action changed from 0x1 (GPU Reset Required) to 0x0 (None)'),
    'nvidia-nvswitch0: SXid (PCI:0000:05:00.0): 12028, Non-fatal, Link 32 egress non-posted PRIV error (First)',
  ])('has not failed with %s', async (pasted) => {
    const { faults, verdict } = await inspectText(pasted)
    expect([faults, said(verdict)]).toEqual([[], expect.stringContaining('Xid')])
  })

  it('leads, whichever file comes first, and says what recovery is asked for', async () => {
    const dmesg = lines(
      xid(79, 'GPU has fallen off the bus.'),
      xid(154, 'GPU recovery action changed from 0x0 (None) to 0x2 (Node Reboot Required)'),
    )
    const { faults, verdict } = await inspectAll([text(LAUNCH_FAILURE, 'app'), text(dmesg, 'dmesg')])
    expect([faults.length, verdict.headline]).toEqual([1, 'Machine fault: the GPU fell off the bus (Xid 79)'])
    expect(said(verdict)).toContain('Node Reboot Required')
  })

  it("is not blamed for a kernel's fault that the driver then recovers from", async () => {
    const dmesg = lines(
      xid(8, 'pid=7, Channel 00000008'),
      xid(154, 'GPU recovery action changed from 0x0 (None) to 0x1 (GPU Reset Required)'),
    )
    expect((await inspectText(dmesg)).faults).toMatchObject([{ kind: 'timeout', machine: null }])
  })
})

describe("an Xid's status word", () => {
  const status = (word) =>
    xid(13, `Graphics Exception: ESR 0x505730=${word} 0x505734=0x20 0x505728=0x4c1eb72 0x50572c=0x174`)

  it('gives way to the name of the exception', async () => {
    const named = xid(13, 'Graphics SM Warp Exception on (GPC 0, TPC 1, SM 0): Misaligned Address')
    const { faults } = await inspectText(lines(named, status('0x10f000f')))
    expect(faults).toMatchObject([{ kind: 'misaligned-address', claims: [{ confidence: 'recorded' }] }])
  })

  it("is not read where it is another unit's", async () => {
    expect((await inspectText(xid(13, 'Graphics Exception: ESR 0x404600=0x80000009'))).faults).toMatchObject([
      { kind: 'other' },
    ])
  })
})

describe('what a kernel prints before it traps', () => {
  it.each([
    ['[rank2]: Assertion failed: /opt/k/ring.cuh:45, condition: false and "Grid sync timeout"', 'assert'],
    ['ASSERT FAILED at tile.cu:17: row < rows, block (3,0,0) thread (9,0,0)', 'assert'],
    ['step 40 loss 2.1 Assertion failed: /a/b.cuh:7, condition: x < y', 'assert'],
    ['Assertion `idx < n` failed at kernels/moe.cu:91 in block (1,0,0) thread (4,0,0)', 'assert'],
    ['Device assert failed: n > 0 at scan.h:5', 'assert'],
    ['DeepEP timeout check failed: rank = 6, thread = 0, value = 0)', 'timeout'],
    ['(Worker_TP3 pid=41) DeepEP timeout for dispatch senders, rank 3, responsible_channel = 7', 'timeout'],
    ['DeepGEMM NVLink barrier timeout (30s): rank=1, counter=5, signal=3, target=8', 'timeout'],
    ['mbarrier wait timed out: block 12, phase 1', 'timeout'],
    ['combine: ---Rank 3 timed out waiting for completion flag from rank 5', 'timeout'],
  ])('%s', async (pasted, kind) => {
    const { faults, verdict } = await inspectText(lines(pasted, LAUNCH_FAILURE))
    expect(faults).toMatchObject([{ kind, source: 'printf' }])
    expect(said(verdict)).toMatch(/before it traps.*\[suspected\]/)
  })

  it.each([
    'Assertion failed: x > 0, file main.cu, line 12',
    'Assertion failed: server.cpp:31, condition: port > 0',
    "app: main.cu:12: int main(): Assertion `ok' failed.",
    'printf("DeepEP timeout for dispatch senders, rank %d\\n", rank);',
    'DeepEP buffer ready: timeout=100, rank 3',
    'We see a DeepEP timeout, on rank 3, once a day.',
    'request timed out, thread 7, waited 30 s',
  ])('is not %s', async (pasted) => {
    await expect(inspectText(pasted)).rejects.toMatchObject({ code: 'unrecognised' })
  })

  it('is one crash with the trap in the dump, unless it is of another file', async () => {
    const printed = (file) => text(`Assertion failed: /src/${file}:40, condition: flags[i] == 0`)
    const same = await inspectAll(['dumps/trap.nvcudmp.xz', printed('faults.cu')])
    expect([same.faults.length, said(same.verdict)]).toEqual([1, expect.stringContaining('flags[i] == 0')])
    expect((await inspectAll(['dumps/trap.nvcudmp.xz', printed('other.cu')])).faults).toHaveLength(2)
  })
})

describe('a cuda-gdb session', () => {
  const focus = (thread) =>
    `[Switching focus to CUDA kernel 0, grid 1, block (0,0,0), thread (${thread},0,0), device 0, sm 0, warp 0, lane 0]`
  const turn = (thread, place) => lines(`(cuda-gdb) cuda thread ${thread}`, focus(thread), place)
  const START = lines(focus(0), '#0  0x00007f00000000b0 in spin<<<(1,1,1),(128,1,1)>>> () at /src/k.cu:67')
  const fault = (name, ...rest) =>
    lines(focus(0), `CUDA Exception: Warp ${name}`, 'The exception was triggered at PC 0x7f0000000100  k', ...rest)

  it('gives each warp that was visited its own line and callers', async () => {
    expect((await inspectAll(['reports/gdb-same-function.txt'])).waits).toMatchObject([
      { pc: '0x7ffd1a4c2c10', sample: { thread: [0, 0, 0] }, frames: [{ line: 31 }, { line: 208 }] },
      { pc: '0x7ffd1a4c10e0', sample: { thread: [128, 0, 0] }, frames: [{ function: 'poll_gate' }, { line: 144 }] },
    ])
  })

  it('keeps warps apart that are shown with no PC, and joins those at one', async () => {
    const session = lines(
      START,
      turn(32, '70\tin /src/k.cu'),
      turn(64, '75\t  __syncthreads();'),
      turn(96, '0x00007f00000000b0\t67\t  while (!*f);'),
    )
    expect((await inspectText(session)).waits).toMatchObject([
      { frames: [{ line: 67 }] },
      { sample: { thread: [32, 0, 0] }, frames: [{ file: '/src/k.cu', line: 70 }] },
      { sample: { thread: [64, 0, 0] }, frames: [{ file: null, line: 75 }] },
    ])
  })

  it("does not give another thread's place or registers to the fault", async () => {
    const session = fault(
      'Illegal Address',
      '#0  0x00007f0000000120 in k<<<(1,1,1),(64,1,1)>>> ()',
      turn(32, '0x00007f0000000400\t9\tin k.cu'),
      '(cuda-gdb) p/x $R6',
      '$1 = 0xdead',
    )
    const { faults, waits, verdict } = await inspectText(session)
    expect(faults).toMatchObject([{ currentPc: '0x7f0000000120', thread: [0, 0, 0], operands: [] }])
    expect(waits).toMatchObject([{ pc: '0x7f0000000400', frames: [{ line: 9 }] }])
    expect(said(verdict)).toContain('in thread (32,0,0): R6 = 0xdead')
  })

  it('shows a misalignment from the registers, and never one that was overwritten', async () => {
    const session = (next) =>
      fault(
        'Misaligned Address',
        '*> 0x7f0000000100 <k+256>:\tSTS.64 [R4+0x8],R2',
        `   0x7f0000000110 <k+272>:\t${next}`,
        '=> 0x7f0000000120 <k+288>:\tEXIT',
        'R4             0x404               1028',
      )
    expect(said((await inspectText(session('MOV R9,R3'))).verdict)).toMatch(
      /^R4 is 0x404, .* 4 bytes past a multiple of 8. \[derived\]/,
    )
    const { faults, verdict } = await inspectText(session('MOV R4,R3'))
    expect(faults[0].operands).toMatchObject([{ name: 'R4', value: null }])
    expect(said(verdict)).not.toContain('multiple')
  })

  it("does not take the line of a later PC for the fault's", async () => {
    const { faults, verdict } = await inspectText(
      fault('Illegal Address', '#0  0x00007f0000000120 in k<<<(1,1,1),(64,1,1)>>> () at k.cu:11'),
    )
    expect(faults[0].frames).toMatchObject([{ line: null }])
    expect(said(verdict)).toContain('k.cu:11 is where the warp stopped')
  })
})

describe('ranks that write at once', () => {
  const report = (rank) =>
    [
      `Invalid __global__ read of size ${4 << rank} bytes`,
      `    at k${rank}(int*)+0x${rank + 1}00 in k.cu:7`,
      `    by thread (${rank},0,0) in block (9,0,0)`,
      `    Address 0x7f000000${rank}000 is out of bounds`,
      '',
    ].map((line) => `========= ${line}`)
  const mixed = (wrap) => report(0).flatMap((line, nth) => [wrap(line, 0), wrap(report(1)[nth], 1)])

  it.each([
    ['pdsh', (line, rank) => `gpu-${'ab'[rank]}.cluster: ${line}`],
    ['tags', (line, rank) => `[n${rank}]${line}`],
    ['addresses', (line, rank) => `10.0.0.${rank}: ${line}`],
    ['one local rank on two hosts', (line, rank) => `node${rank}: [default0]:${line}`],
    [
      'Google Cloud',
      (line, rank) =>
        JSON.stringify({ insertId: 'x', resource: { labels: { pod_name: `w-${rank}` } }, textPayload: line }),
    ],
  ])('are kept apart by %s', async (_, wrap) => {
    const { faults } = await inspectText(lines(...mixed(wrap)))
    expect(faults).toMatchObject(
      [0, 1].map((rank) => ({
        kernel: { name: `k${rank}(int*)` },
        thread: [rank, 0, 0],
        access: { size: 4 << rank, confidence: 'recorded' },
      })),
    )
  })

  it('are never joined as recorded without prefixes, however their lines fall', async () => {
    for (let choice = 0; choice < 1 << 10; choice++) {
      const left = [report(0), report(1)]
      const order = Array.from({ length: 10 }, (_, bit) => left[(choice >> bit) & 1].shift())
      if (order.includes(undefined)) continue
      const { faults } = await inspectText(lines(...order))
      for (const { kernel, thread, access, claims } of faults) {
        if (claims.every(({ confidence }) => confidence === 'suspected')) expect(thread).toBeNull()
        else {
          const rank = access.size >> 3
          expect([kernel.name, thread, access.address]).toEqual([
            `k${rank}(int*)`,
            [rank, 0, 0],
            `0x7f000000${rank}000`,
          ])
        }
      }
    }
  })

  it('are not joined as recorded when the newest line comes first', async () => {
    const { faults } = await inspectText(lines(...[...report(0), ...report(1)].reverse()))
    expect(new Set(faults.flatMap(({ claims }) => claims.map(({ confidence }) => confidence)))).toEqual(
      new Set(['suspected']),
    )
  })

  it("are noticed in the driver's lines and in Python's stacks too", async () => {
    const driver = [
      'Detected an exception of type CUDBG_EXCEPTION_WARP_ILLEGAL_ADDRESS (14)',
      '  - PC 0x7f00000001N0',
      '  #0\t0x7f00000002N0\t_Z2kNv',
    ]
    const python = ['Traceback (most recent call last):', '  File "rN.py", line 3, in step', LAUNCH_FAILURE]
    const both = [...driver.map((line) => `coredump: ${line}`), ...python].flatMap((line) =>
      [0, 1].map((rank) => line.replace(/N(?=[0v.])/g, rank)),
    )
    const { faults } = await inspectText(lines(...both))
    expect(faults).toMatchObject(
      [0, 1].map(() => ({ hostFrames: [], claims: [{ confidence: 'suspected' }, { confidence: 'suspected' }] })),
    )
  })
})

describe("Google Cloud's records", () => {
  const payloads = fixtureText('sanitizer/skew.txt').trimEnd().split('\n')
  it.each([
    [
      'JSON',
      JSON.stringify(
        payloads.map((textPayload) => ({
          logName: 'projects/a-project-with-a-long-name/logs/stderr',
          textPayload,
          timestamp: '2026-01-02T03:04:05Z',
        })),
        null,
        2,
      ),
    ],
    [
      'YAML',
      payloads
        .map((line) => `---\nseverity: ERROR\ntextPayload: '${line}'\ntimestamp: '2026-01-02T03:04:05Z'`)
        .join('\n'),
    ],
  ])('read as the log itself, in %s', async (_, pasted) => {
    expect((await inspectText(pasted)).faults).toMatchObject([
      { kind: 'misaligned-address', offset: '0x40', thread: [0, 0, 0] },
    ])
  })
})

describe("the driver's dump", () => {
  it.each([
    'coredump: Writing ELF file to /x/y\ncoredump: Write failed: No space left on device',
    '[09:00:00.001][77][CUDA][I] Progress report: Writing ELF file to /x/y\n[09:00:00.001][77][CUDA][E] Failed to open file /x/y',
  ])('was not written in %s', async (pasted) => {
    expect(said((await inspectText(pasted)).verdict)).toMatch(/^The driver could not write its dump[^\n]*$/)
  })

  it.each([
    ['reports/dump-not-written.txt', 'could not write its dump'],
    ['pastes/drv-01-coredump-stack.txt', 'began a dump'],
    ['dumps/gather.stderr.txt', 'wrote a dump'],
  ])('in %s: %s', async (name, words) => {
    expect(said((await inspectAll([name])).verdict).match(/(?:could not write its|began a|wrote a) dump/g)).toEqual([
      words,
    ])
  })
})

describe('a signal on the host', () => {
  it.each([
    ['run.sh: line 4: 8812 Segmentation fault      (core dumped) ./train', 'SIGSEGV'],
    ['Fatal Python error: Segmentation fault', 'SIGSEGV'],
    ['Program received signal SIGSEGV, Segmentation fault.\n#0  0x0000555555555131 in main () at a.c:3', 'SIGSEGV'],
    ['  traceback : Signal 7 (SIGBUS) received by PID 4121', 'SIGBUS'],
    ['srun: error: n04: task 3: Floating point exception (core dumped)', 'SIGFPE'],
    ['[ERROR] failed (exitcode: -11) local_rank: 2 (pid: 4) of binary: python', 'SIGSEGV'],
    ['Illegal instruction (core dumped)', 'SIGILL'],
    ['[n1:77:0:77] Caught signal 11 (Segmentation fault: address not mapped to object at address 0x8)', 'SIGSEGV'],
  ])('points to the core: %s', async (pasted, hostSignal) => {
    const report = await inspectText(pasted)
    expect(report).toMatchObject({ faults: [], waits: [], hostSignal })
    expect(report.verdict.unknowns[0].remedy).toContain('faultline inspect CORE PROGRAM')
  })

  it('is not mentioned beside a fault of the GPU', async () => {
    expect(await inspectText(lines(LAUNCH_FAILURE, 'Aborted (core dumped)'))).not.toHaveProperty('hostSignal')
  })
})
