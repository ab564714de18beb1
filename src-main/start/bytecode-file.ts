import { readFileSync, renameSync, writeFileSync } from 'node:fs'

// V8 compares only the length of the source, and cannot tell all builds of Node apart. So a file starts with the
// runtime that made it and the whole source. Comparing those is exact, and spares loading node:crypto for a hash.

function stampOf(code: Buffer): Buffer {
  const { version, versions, platform, arch } = process
  return Buffer.from(`${version} ${versions.v8} ${platform} ${arch} ${code.length}\n`)
}

/** Gives the cached bytecode only if this runtime made it from this code. */
export function readBytecode(file: string, code: Buffer): Buffer | undefined {
  let rest: Buffer
  try {
    rest = readFileSync(file)
  } catch {
    return undefined
  }
  for (const expected of [stampOf(code), code]) {
    if (!expected.equals(rest.subarray(0, expected.length))) return undefined
    rest = rest.subarray(expected.length)
  }
  return rest
}

export function saveBytecode(file: string, code: Buffer, bytecode: Buffer): void {
  writeFileSync(`${file}.partial`, Buffer.concat([stampOf(code), code, bytecode]))
  renameSync(`${file}.partial`, file)
}
