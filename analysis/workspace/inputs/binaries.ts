import { isArchive, readArchive } from '../../../parsers/archive/archive'
import type { ByteSource } from '../../../parsers/bytes/byte-source'
import { Cubin, isCubin } from '../../../parsers/cubin/cubin'
import { InputError, unlessDamaged } from '../../../parsers/errors'
import { findFatbins, type FoundFatbins, isFatbin, ptxText } from '../../../parsers/fatbin/fatbin'
import { isHostBinary, readHostBinary } from '../../../parsers/fatbin/host-binary'
import type { BinaryFormat, EmbeddedCubin, EmbeddedPtx, InputContents } from './input'

/** Collects the GPU code of a file, numbering its cubins and its PTX modules from 1. */
class Contents {
  private readonly cubins: EmbeddedCubin[] = []
  private readonly ptx: EmbeddedPtx[] = []
  private readonly damage: InputError[] = []
  private otherEntries = 0

  addFatbins({ fatbins, damage }: FoundFatbins, member: string | null = null): this {
    const prefix = member === null ? '' : `${member}, `
    for (const error of damage) this.damage.push(member === null ? error : error.about(member))
    for (const entries of fatbins) {
      const ptx = entries
        .filter(({ kind }) => kind === 'ptx')
        .map((entry, index) => ({
          label: `${prefix}PTX ${this.ptx.length + index + 1} (${entry.target})`,
          arch: entry.arch,
          text: () => ptxText(entry),
        }))
      for (const each of ptx) this.ptx.push(each)
      for (const entry of entries) {
        const { kind, arch, target } = entry
        if (kind === 'other') this.otherEntries++
        if (kind !== 'cubin') continue
        const label = `${prefix}cubin ${this.cubins.length + 1} (${target})`
        this.cubins.push({ label, arch, ptx, open: () => entry.open() })
      }
    }
    return this
  }

  addMember(name: string, source: ByteSource): void {
    unlessDamaged<unknown>(
      () => {
        if (isFatbin(source)) this.addFatbins(findFatbins(source), name)
        else if (isHostBinary(source)) this.addFatbins(readHostBinary(source), name)
        else if (isCubin(source)) this.cubins.push({ label: name, arch: new Cubin(source).arch, open: () => source })
      },
      (error) => this.damage.push(error.about(name)),
    )
  }

  finish(): InputContents {
    const { cubins, ptx, otherEntries, damage } = this
    if (cubins.length + ptx.length + otherEntries === 0)
      throw (
        damage[0] ??
        new InputError('unrecognised', 'it holds no GPU code; give the library or the cache that its kernels come from')
      )
    return { cubins, ptx, otherEntries, damage: damage.map(({ message }) => message) }
  }
}

export const CONTAINER_FORMATS: BinaryFormat[] = [
  {
    name: 'fatbin',
    recognises: isFatbin,
    read: (source) => new Contents().addFatbins(findFatbins(source)).finish(),
  },
  {
    name: 'host binary',
    recognises: isHostBinary,
    read: (source) => ({ ...new Contents().addFatbins(readHostBinary(source)).finish(), hostBinary: source }),
  },
  {
    name: 'static library',
    recognises: isArchive,
    read(source) {
      const contents = new Contents()
      for (const member of readArchive(source)) contents.addMember(member.name, member.contents)
      return contents.finish()
    },
  },
]
