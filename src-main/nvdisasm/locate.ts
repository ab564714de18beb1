import { accessSync, constants, readdirSync, statSync } from 'node:fs'
import { delimiter, dirname, isAbsolute, join, resolve } from 'node:path'
import { InputError } from '../../parsers/errors'
import { homeFolder } from '../cases/home-folder'

type Environment = Record<string, string | undefined>

const CUDA_TOOLS = ['nvdisasm', 'cuobjdump', 'ptxas', 'nvcc', 'cu++filt']

/** Where NVIDIA's and Triton's wheels keep their programs. */
const WHEEL_FOLDERS = [
  'nvidia/cu13/bin',
  'nvidia/cuda_nvdisasm/bin',
  'nvidia/cuda_nvcc/bin',
  'triton/backends/nvidia/bin',
]

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK)
    return statSync(path).isFile()
  } catch {
    return false
  }
}

function subfolders(folder: string): string[] {
  try {
    return readdirSync(folder).map((name) => join(folder, name))
  } catch {
    return []
  }
}

function* toolkitFolders(environment: Environment): Generator<string> {
  // Relative PATH entries are skipped, because an untrusted working folder could otherwise supply the program.
  const path = (environment.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder))
  yield* path
  const { CUDA_HOME, CUDA_PATH, CONDA_PREFIX, VIRTUAL_ENV } = environment
  for (const root of [CUDA_HOME, CUDA_PATH, '/usr/local/cuda', CONDA_PREFIX]) if (root) yield join(root, 'bin')

  yield* subfolders('/usr/local')
    .filter((folder) => /cuda-[\d.]+$/.test(folder))
    .map((folder) => join(folder, 'bin'))

  const home = homeFolder()
  const pythons = [VIRTUAL_ENV, CONDA_PREFIX, home && join(home, '.local'), ...path.map((folder) => dirname(folder))]
  for (const prefix of new Set(pythons)) {
    if (!prefix) continue
    const libraries = subfolders(join(prefix, 'lib')).filter((folder) => /python3[\d.]*t?$/.test(folder))
    for (const library of [...libraries, join(prefix, 'Lib')])
      for (const packages of ['site-packages', 'dist-packages'])
        for (const wheel of WHEEL_FOLDERS) yield join(library, packages, wheel)
  }
}

/**
 * Looks for a program on PATH, then in CUDA, conda and Python installations. If FAULTLINE_CUDA_BIN names a folder, the
 * CUDA tools are looked for only there.
 */
export function findPrograms(name: string, environment: Environment = process.env): string[] {
  const file = process.platform === 'win32' ? `${name}.exe` : name
  const chosen = CUDA_TOOLS.includes(name) && environment.FAULTLINE_CUDA_BIN
  const folders = chosen ? [resolve(chosen)] : [...new Set(toolkitFolders(environment))]
  return folders.map((folder) => join(folder, file)).filter(isProgram)
}

export const findProgram = (name: string, environment: Environment = process.env): string | null =>
  findPrograms(name, environment)[0] ?? null

/** `choice` is the value of `--nvdisasm`. Returns the program's path, `none` if it is forbidden, or null. */
export function locateNvdisasm(choice?: string, environment: Environment = process.env): string | null {
  const chosen = choice || environment.FAULTLINE_NVDISASM
  if (!chosen) return findProgram('nvdisasm', environment)
  if (chosen === 'none') return chosen
  if (isProgram(chosen)) return resolve(chosen)
  const setting = choice ? '--nvdisasm' : 'FAULTLINE_NVDISASM'
  throw new InputError(
    'unreadable',
    `${chosen}: not a program that can be run; give ${setting} nvdisasm's path, or "none"`,
  )
}
