import type { Warp } from '../../../../parsers/cuda-core/threads'
import { type StructLayout, structLayout } from '../../../../parsers/source/cuda'
import type { Argument } from '../../../model/arguments'
import type { ValuePlace } from '../../../model/causes'
import type { CodeFunction } from '../../../workspace/code/catalog'
import { gridOf, type OpenedDump } from '../../../workspace/opened-dump'
import type { Workspace } from '../../../workspace/workspace'
import { argumentsOf } from './index'

/** The kernel's arguments and declarations, after which the values of a run are named. */
export interface Program {
  arguments: readonly Argument[]
  kernel: CodeFunction | null
  /** Gives the fields and size of a struct that the kernel's source declares. */
  layoutOf(type: string): StructLayout | null
}

export function programOf(workspace: Workspace, kernel: CodeFunction | null, all: readonly Argument[]): Program {
  // The source counts only where its parameters were found to fit the code.
  const file = all.some(({ name }) => name !== null) ? kernel?.frames(0).at(-1)?.file : null
  const lines = file ? workspace.services.findSource(file)?.lines : null
  return { arguments: all, kernel, layoutOf: (type) => (lines ? structLayout(lines, type) : null) }
}

/** Gives the `Program` of the launch that a warp of a dump belongs to. */
export function programAt(dump: OpenedDump, warp: Warp): Program {
  const grid = gridOf(warp)
  const kernel = dump.kernelOf(grid)
  return programOf(dump.workspace, kernel, kernel && grid ? argumentsOf(dump.workspace, kernel, grid) : [])
}

/** Finds the argument that holds `size` bytes at an offset of constant bank 0, and where in it they start. */
export function argumentInBank(
  all: readonly Argument[],
  offset: number,
  size = 1,
): { argument: Argument; byte: number } | null {
  const argument = all.find(
    (each) => offset >= Number(each.offset) && offset + size <= Number(each.offset) + each.size!,
  )
  return argument ? { argument, byte: offset - Number(argument.offset) } : null
}

/** Names an argument or, in a struct, the field that holds the given byte. */
export function argumentAt(
  { index, name, type, size, fields }: Argument,
  byte: number,
): { place: ValuePlace; type: string | null } {
  if (size! <= 8 && fields.length === 0) return { place: { argument: index, byte: null, name, elements: [] }, type }
  const field = fields.find((each) => each.name !== null && byte >= each.byte && byte < each.byte + each.size)
  const member = name && `${name}.${field?.name ?? `byte${byte}`}`
  return {
    place: { argument: index, byte: field?.byte ?? byte, name: member, elements: [] },
    type: field?.type ?? null,
  }
}
