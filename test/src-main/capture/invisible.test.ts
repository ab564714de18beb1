import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { describe, expect } from 'vitest'
import { CLI, ROOT, temporaryFolder } from '../../helpers/cli'
import { itWith, programPath } from '../../helpers/programs'

const run = promisify(execFile)
const CAPTURE = [CLI, 'capture', '--']
const EACH_ONCE = { said: ['ready', 'SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGUSR1'], status: 0 }
const WHOLE_FLOOD = { lines: 30_000, last: 'line 29999 \xff\n', status: 3 }

/** By its name in scenarios.py: the title, and the part of what is seen that shows that the scenario took place. */
const SCENARIOS = {
  pipes: ['pipes, and can open /dev/stderr', { descriptors: { 2: ['p', true] }, errors: ['by name\n'] }],
  log_file: ['a log file as standard error', { descriptors: { 2: ['-', true] }, errors: ['by name\n'] }],
  terminal: [
    'a terminal of the same size, in the foreground',
    { descriptors: { 2: ['terminal', true] }, size: [97, 31], isInForeground: true, errors: ['by name\r\n'] },
  ],
  unusual_start: [
    'ignored and blocked signals, limits, and bytes that are not UTF-8',
    { arguments: ['fe', '', expect.any(String)], environment: expect.arrayContaining(['odd.name=1']) },
  ],
  descriptors: ['inherited descriptors, and no others', { 3: ['p', true], 4: ['p', true], 40: ['-', true] }],
  connection: ['a connection that closes when it closes it', { answer: 'PING', status: 0 }],
  signals_to_pid: ['each signal to the pid once', EACH_ONCE],
  signals_to_group: ['each signal to the group once', EACH_ONCE],
  control_c: ['Ctrl+C once', { said: ['ready', 'SIGINT'], status: 0 }],
  nohup: ['no hangup under nohup', { said: 'still here', status: 0 }],
  killed: ['SIGKILL', { rest: '', status: -9 }],
  slow_reader: ['every line to a slow reader', WHOLE_FLOOD],
  one_pipe_for_both: ['its two outputs into one pipe in order', WHOLE_FLOOD],
  full_disk: ['past a full standard error', { said: 'went on', status: 0 }],
  reader_gone: ['past a reader that has gone', { said: 'went on', status: 0 }],
  grandchild: ['to leave a child running', { output: ['survived\n'], errors: ['late\n'], status: 0 }],
  endings: ['its status or fatal signal through', { 0: 0, 77: 77, SIGINT: -2, SIGKILL: -9, SIGPIPE: -13 }],
}

async function observe(scenario, wrapper, cwd) {
  const args = [join(ROOT, 'test/src-main/capture/scenarios.py'), scenario, ...wrapper]
  return JSON.parse((await run(programPath('python3'), args, { cwd })).stdout)
}

function compare(scenario, wrapper) {
  const [title, expected] = SCENARIOS[scenario]
  itWith('python3', 'script')(`gets ${title}`, async () => {
    const folder = temporaryFolder()
    const alone = await observe(scenario, [], folder)
    expect(alone).toMatchObject(expected)
    expect(await observe(scenario, wrapper, folder)).toEqual(alone)
  })
}

describe.runIf(process.platform === 'linux')('as it does alone, a program under capture', () => {
  for (const scenario of Object.keys(SCENARIOS)) compare(scenario, CAPTURE)

  // Leaving standard error unread would pass every comparison above.
  for (const scenario of ['assert_in_pipe', 'assert_on_terminal'])
    itWith('python3', 'script')(`has its ${scenario.replaceAll('_', ' ')} read all the same`, async () => {
      expect(await observe(scenario, CAPTURE, temporaryFolder())).toContain('row < rows')
    })

  describe('started as "node cli.cjs", with no launcher', () => {
    for (const scenario of ['connection', 'signals_to_group', 'nohup'])
      compare(scenario, [process.execPath, ...CAPTURE])
  })
})

describe.runIf(process.platform === 'linux')('MPICH', () => {
  // The library is loaded by name, so that the test needs no compiler. 0x44000000 is MPICH's MPI_COMM_WORLD.
  const RANK = `
import ctypes, os
mpi, rank, size = ctypes.CDLL("libmpich.so.12"), ctypes.c_int(), ctypes.c_int()
mpi.MPI_Init(None, None)
mpi.MPI_Comm_rank(0x44000000, ctypes.byref(rank))
mpi.MPI_Comm_size(0x44000000, ctypes.byref(size))
mpi.MPI_Barrier(0x44000000)
os.write(1, b"%d of %d\\n" % (rank.value, size.value))
mpi.MPI_Finalize()`

  for (const { title, outside, inside } of [
    { title: 'runs under capture', outside: CAPTURE, inside: [] },
    { title: 'runs each rank under capture', outside: [], inside: CAPTURE },
  ])
    itWith('mpiexec.mpich', 'python3')(title, async () => {
      const mpiexec = [programPath('mpiexec.mpich'), '-launcher', 'fork', '-hosts', 'localhost', '-n', '2']
      const [program, ...args] = [...outside, ...mpiexec, ...inside, programPath('python3'), '-c', RANK]
      const { stdout } = await run(program, args, { cwd: temporaryFolder() })
      expect(stdout.trim().split('\n').sort()).toEqual(['0 of 2', '1 of 2'])
    })
})
