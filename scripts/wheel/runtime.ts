import { existsSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { memorySource } from '../../parsers/bytes/byte-source'
import { ElfFile } from '../../parsers/elf/elf-file'

const MACHINES: Partial<Record<string, string>> = { x64: 'x86_64', arm64: 'aarch64' }
/** What a manylinux wheel may expect of the system. */
const SYSTEM_LIBRARY = /^(?:lib(?:c|m|dl|rt|pthread|gcc_s|stdc\+\+)|ld-linux[\w-]*)\.so/
/** For a minor version of glibc, the newest `GLIBCXX_3.4.N` that systems with it have. */
const LIBSTDCXX_WITH = [
  [17, 19],
  [28, 24],
  [31, 28],
  [34, 29],
  [39, 33],
] as const

/**
 * Gives the manylinux tag of the oldest systems that a program runs on, from the libraries and symbol versions that it
 * needs.
 */
export function platformTag(names: readonly string[], arch: string): string {
  const machine = MACHINES[arch]
  const foreign = names.filter((name) => /\.so(?:\.\d+)*$/.test(name) && !SYSTEM_LIBRARY.test(name))
  if (foreign.length > 0)
    throw new Error(`this Node needs ${foreign.join(', ')}; use a build from nodejs.org, which needs none`)
  const newest = (pattern: RegExp): number => Math.max(0, ...names.map((name) => Number(pattern.exec(name)?.[1] ?? 0)))
  const glibc = newest(/^GLIBC_2\.(\d+)/)
  const [withLibstdcxx] = LIBSTDCXX_WITH.find(([, most]) => most >= newest(/^GLIBCXX_3\.4\.(\d+)/)) ?? []
  if (!machine || glibc === 0 || !withLibstdcxx)
    throw new Error('no manylinux tag fits this Node; it must be for glibc, on x86-64 or Arm')
  return `manylinux_2_${Math.max(glibc, withLibstdcxx)}_${machine}`
}

/** Gives the Node that runs this script. That one is shipped, since the build cached its bytecode for it. */
export function ownRuntime(): { program: Uint8Array; licence: Uint8Array; tag: string } {
  if (process.platform !== 'linux') throw new Error('a wheel can be made on Linux only')
  const program = readFileSync(process.execPath)
  const elf = new ElfFile(memorySource(program))
  const names = new TextDecoder().decode(elf.bytes(elf.find('.dynstr'))).split('\0')
  const prefix = dirname(dirname(process.execPath))
  const licence = ['LICENSE', 'share/doc/nodejs/LICENSE'].map((name) => join(prefix, name)).find(existsSync)
  if (!licence)
    throw new Error(`Node's LICENSE is not in ${prefix}, and must ship with it; use a build from nodejs.org`)
  return { program, licence: readFileSync(licence), tag: platformTag(names, process.arch) }
}
