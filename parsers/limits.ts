import { InputError } from './errors'

const MiB = 2 ** 20
const GiB = 2 ** 30

/** The size limits on an input. docs/limits.md has the same table, and a test checks that the two agree. */
export const LIMITS = {
  dumpSections: { most: 2 ** 24, of: 'sections in a CUDA core dump' },
  elfSections: { most: 2 ** 20, of: 'sections in a cubin or a host binary' },
  segments: { most: 2 ** 20, of: 'segments in a host core' },
  symbols: { most: 2 ** 22, of: 'symbols or relocations in one table' },
  sectionBytes: { most: GiB, of: 'bytes in one section or fatbin entry, once unpacked' },
  functionInstructions: { most: 2 ** 20, of: 'instructions in one function' },
  listingInstructions: { most: 3_000_000, of: 'instructions in one listing' },
  ptxBytes: { most: 256 * MiB, of: 'bytes of PTX in one text or module' },
  recordSectionBytes: { most: 128 * MiB, of: 'bytes in one section of a record' },
  xmlBytes: { most: GiB, of: "bytes of compute-sanitizer's XML" },
  unpackedCoreBytes: { most: 1024 * GiB, of: 'bytes unpacked from a compressed dump or core' },
  unpackedBytes: { most: 2 * GiB, of: 'bytes unpacked from any other compressed file' },
  archiveMembers: { most: 2 ** 18, of: 'files in an archive and those inside it' },
  archiveBytes: { most: 256 * GiB, of: 'bytes of files in an archive and those inside it' },
  archiveDepth: { most: 4, of: 'archives, one inside another' },
  xzDictionaryBytes: { most: 64 * MiB, of: 'bytes in the dictionary of an xz file' },
  zstdWindowBytes: { most: 128 * MiB, of: 'bytes in the window of a zstd file' },
  zstdEntryWindowBytes: { most: 64 * MiB, of: 'bytes in the zstd window of a section or fatbin entry' },
} as const

/** Refuses an amount past its limit. `wayOut` tells the user what to do instead. */
export function requireWithin(limit: keyof typeof LIMITS, amount: number, wayOut: string): void {
  if (!(amount <= LIMITS[limit].most)) throw overLimit(limit, wayOut)
}

export function overLimit(limit: keyof typeof LIMITS, wayOut: string): InputError {
  const { most, of } = LIMITS[limit]
  return new InputError('too-large', `it is over the limit of ${most.toLocaleString('en-US')} ${of}; ${wayOut}`)
}
