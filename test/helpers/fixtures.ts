import { readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { XzReadableStream } from 'xz-decompress'
import { memorySource } from '../../parsers/bytes/byte-source'

export const fixturePath = (name) => fileURLToPath(new URL(`../fixtures/${name}`, import.meta.url))

/**
 * Most dumps were made from an example's source. These constants name that file and its folder, relative to the
 * fixtures.
 */
export const FAULTS_FOLDER = '../../examples/gather'
export const FAULTS_SOURCE = `${FAULTS_FOLDER}/faults.cu`

export const fixtureText = (name) => readFileSync(fixturePath(name), 'utf8')

/** A fixture's bytes, unpacked if its name ends in `.xz`. */
export async function fixtureBytes(name) {
  const stored = readFileSync(fixturePath(name))
  if (!name.endsWith('.xz')) return stored
  return Buffer.from(await new Response(new XzReadableStream(new Blob([stored]).stream())).arrayBuffer())
}

export const fixtureSource = async (name) => memorySource(await fixtureBytes(name))

/** A cubin that claims to be for an architecture that the built-in decoder has no table for. */
export function cubinWithoutTable(arch = 130) {
  const bytes = readFileSync(fixturePath('code/policy.sm_90.cubin'))
  bytes[49] = arch
  return bytes
}
