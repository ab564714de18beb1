import { readFileSync, existsSync } from 'node:fs'
import { present } from '../../parsers/lazy'

/** A light dump keeps registers, arguments, code, and shared and local memory, which are small and explain hangs. */
const LIGHT_FLAGS = ['skip_nonrelocated_elf_images', 'skip_global_memory', 'skip_constbank_memory']
/** Earlier drivers have no CUDA_COREDUMP_GENERATION_FLAGS, only one on/off variable for a light dump. */
const FIRST_DRIVER_WITH_FLAGS = 545
/**
 * While at most this much GPU memory is in use, the recorder makes the dump include it. The driver writes that much in
 * about six seconds.
 */
const LITTLE_MEMORY = 2 ** 30
const DRIVER_FILE = '/proc/driver/nvidia/version'

export interface DumpChoices {
  full: boolean
  /** Makes each launch wait for its kernel, so that the Python stack at the fault is that of the launch. */
  blocking: boolean
}

/** The major version of this machine's NVIDIA driver, such as 580. Null if no driver is found. */
export function installedDriver(): number | null {
  return existsSync(DRIVER_FILE) ? Number(/ (\d{3})\.\d+/.exec(readFileSync(DRIVER_FILE, 'utf8'))?.[1]) || null : null
}

const ownFlags = (inherited: NodeJS.ProcessEnv): string[] =>
  (inherited.CUDA_COREDUMP_GENERATION_FLAGS ?? '')
    .split(',')
    .map((flag) => flag.trim())
    .filter(Boolean)

/** Whether the user has left it to the recorder to choose whether a dump keeps memory. */
export const leavesMemoryToRecorder = (inherited: NodeJS.ProcessEnv, { full }: Pick<DumpChoices, 'full'>): boolean =>
  !full && ownFlags(inherited).length === 0

/**
 * Gives the environment variables that control what a dump holds, with `undefined` for any to remove, and warnings for
 * the user. Flags that the user has already set are kept.
 */
export function dumpSettings(
  inherited: NodeJS.ProcessEnv,
  { full, blocking }: DumpChoices,
  driver: number | null,
): { variables: NodeJS.ProcessEnv; warnings: string[] } {
  const own = ownFlags(inherited)
  const skipsMemory = own.includes('skip_global_memory')
  // Without global memory but with constant banks, driver 580 stops writing after a few kilobytes.
  const flags = [...new Set([...own, ...(full ? (skipsMemory ? ['skip_constbank_memory'] : []) : LIGHT_FLAGS)])]
  const hasFlags = driver === null || driver >= FIRST_DRIVER_WITH_FLAGS
  return {
    variables: {
      PYTHONFAULTHANDLER: inherited.PYTHONFAULTHANDLER ?? '1',
      ...(blocking && { CUDA_LAUNCH_BLOCKING: '1' }),
      CUDA_COREDUMP_GENERATION_FLAGS: flags.join(',') || undefined,
      FAULTLINE_DUMP_MEMORY_BYTES:
        hasFlags && leavesMemoryToRecorder(inherited, { full }) ? String(LITTLE_MEMORY) : undefined,
      CUDA_ENABLE_LIGHTWEIGHT_COREDUMP: !hasFlags && !full ? '1' : undefined,
    },
    warnings: present([
      own.includes('skip_abort') &&
        'CUDA_COREDUMP_GENERATION_FLAGS has skip_abort, with which a program can go on after a fault as if there had been none',
      full &&
        skipsMemory &&
        'CUDA_COREDUMP_GENERATION_FLAGS has skip_global_memory, so the dump will lack memory in spite of --full',
      !hasFlags && !full && `driver ${driver} cannot keep shared and local memory in a light dump; --full keeps them`,
    ]),
  }
}

const isWsl = (release: string): boolean => /microsoft/i.test(release)

const DEBUGGER_KEY = String.raw`HKEY_LOCAL_MACHINE\SOFTWARE\NVIDIA Corporation\GPUDebugger\EnableInterface`

/**
 * Says what the user must set up first on a system where the environment variables alone may not produce a dump.
 * `release` is the release string of the operating system's kernel.
 */
export function platformAdvice(platform: NodeJS.Platform, release: string): string | null {
  const key = `an administrator sets the Windows registry value ${DEBUGGER_KEY} to the DWORD 1`
  if (platform === 'win32') return `on Windows, NVIDIA's debugging interface is off until ${key}`
  return isWsl(release) ? `under WSL, the driver writes no dump until ${key}` : null
}

/** Says why a running program cannot be asked for a dump on this system. Null if it can. */
export function whyNoRequests(platform: NodeJS.Platform, release: string): string | null {
  const system = platform === 'win32' ? 'on Windows' : isWsl(release) && 'under WSL'
  return system ? `NVIDIA does not support asking for a dump ${system}` : null
}
