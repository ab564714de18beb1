import { controlOf } from '../../analysis/isa/opcodes'
import type { CodeFunction } from '../../analysis/workspace/code/catalog'
import type { Workspace } from '../../analysis/workspace/workspace'
import type { Cubin, CubinFunction } from '../../parsers/cubin/cubin'
import {
  callRows,
  ownerOf,
  SHF_ALLOC,
  SHT_CUDA_CALLGRAPH,
  storedRelocations,
  STT_CUDA_OBJECT,
} from '../../parsers/cubin/links'
import { isLiteral, offsetsBeforeLoading } from '../../parsers/cubin/unrelocate'
import { type ElfSymbol, STT_FUNC, STT_OBJECT } from '../../parsers/elf/elf-file'
import { type Section, SHT_REL, SHT_RELA } from '../../parsers/elf/section-table'
import { inChunks, remember } from '../../parsers/lazy'
import type { PtxDeclaration } from '../../parsers/ptx/declarations'
import { type Instruction, UNDECODED } from '../../parsers/sass/model'
import { neededDeclarations } from './cut-ptx'
import { isFixedName } from './symbol-names'

/** The bank with the addresses of the module's variables and of the driver's functions. */
const ADDRESS_BANK = '.nv.constant4'
const USER_CONSTANTS = '.nv.constant3'
const VARIABLE_SECTIONS = ['.nv.global', '.nv.global.init', USER_CONSTANTS, '.nv_debug.shared']
const FUNCTIONS_AT_ONCE = 64

export interface Variable extends ElfSymbol {
  index: number
  /** The variable's offset in its section. In a loaded cubin it has to be worked out, and can be wrong. */
  offset: number
  /** True if the driver has overwritten that offset with an address. */
  hasLostOffset: boolean
}

/** What some functions of a cubin need: the functions that they call, and the variables and PTX of them all. */
export interface Reach {
  cubin: Cubin
  /** The functions, in the cubin's order. */
  functions: CubinFunction[]
  /** All of the module's variables, used or not. */
  variables: Variable[]
  /** Maps the index of each symbol that has a load address to its offset before the cubin was loaded. */
  offsets: Map<number, number>
  /** The indices of the symbols that are referred to. */
  symbols: Set<number>
  /** Maps each section that embeds PTX to the statements in it that are needed. */
  ptx: Map<Section, PtxDeclaration[]>
  /**
   * True if the values of variables that these functions do not use may be kept, because the cubin does not show which
   * variables are used.
   */
  hasSpareData: boolean
}

export const isVariableSection = (name: string): boolean => VARIABLE_SECTIONS.includes(name)

function variablesOf({ elf }: Cubin, offsets: Reach['offsets']): Variable[] {
  return elf.symbols().flatMap((symbol, index) => {
    const home = elf.sections[symbol.section]
    const isVariable =
      [STT_OBJECT, STT_CUDA_OBJECT].includes(symbol.type) && home && isVariableSection(elf.nameOf(home))
    const offset = offsets.get(index) ?? Number(symbol.value)
    return isVariable ? [{ ...symbol, index, offset, hasLostOffset: offsets.has(index) }] : []
  })
}

/**
 * Finds the offsets in the address bank from which the code reads variables' addresses. Null if they cannot be
 * determined.
 */
function addressSlots(instructions: readonly Instruction[]): number[] | null {
  const calledThrough = new Set(
    instructions.flatMap((instruction) => {
      const [to] = instruction.operands
      return controlOf(instruction) === 'call' && to?.kind === 'register' ? to.index : []
    }),
  )
  const slots: number[] = []
  for (const { opcode, operands } of instructions) {
    if (opcode === UNDECODED) return null
    for (const operand of operands) {
      if (operand.kind !== 'constant' || (operand.bank !== 4 && operand.bank !== null)) continue
      const [result] = operands
      const isIndexed = operand.registers.some(({ index }) => index >= 0)
      // ptxas indexes the bank by a register only to get the address of a driver's function, and all of those are kept.
      if (isIndexed && result?.kind === 'register' && calledThrough.has(result.index)) continue
      if (isIndexed || operand.symbolic || operand.bank === null) return null
      slots.push(operand.displacement - (operand.displacement % 8))
    }
  }
  return slots
}

/** The symbols that each part of a cubin refers to, apart from references that only instructions and PTX show. */
interface References {
  /** The symbols that each code section refers to, keyed by the section's index. */
  ofCode: Map<number, number[]>
  /** The symbols whose addresses are in a variable's initial value, keyed by the variable's symbol index. */
  ofVariable: Map<number, number[]>
  /** The symbol whose address is in each slot of the address bank, keyed by the slot's offset. */
  inSlot: Map<number, number>
  /** The symbols that any function may need, and that are therefore always kept. */
  always: number[]
}

function referencesIn(cubin: Cubin, variables: readonly Variable[]): References {
  const { elf } = cubin
  const symbols = elf.symbols()
  const ofCode = new Map<number, number[]>()
  const ofVariable = new Map<number, number[]>()
  const inSlot = new Map<number, number>()
  const always: number[] = []
  const add = (from: Map<number, number[]>, key: number, symbol: number): unknown =>
    remember(from, key, () => []).push(symbol)

  for (const table of elf.sections) {
    if (table.type === SHT_CUDA_CALLGRAPH)
      for (const { symbol, value, holds } of callRows(elf, table))
        if (holds === 'function') add(ofCode, symbols[symbol]?.section ?? 0, value)
    const target = table.type === SHT_REL || table.type === SHT_RELA ? elf.sections[table.info] : undefined
    if (!target || !(target.flags & SHF_ALLOC)) continue
    const [owner, name] = [ownerOf(elf, target), elf.nameOf(target)]
    const inTarget = variables.filter(({ section }) => section === target.index)
    for (const { offset, symbol } of storedRelocations(elf, table)) {
      const holder = inTarget.find((each) => offset >= each.offset && offset < each.offset + each.size)
      if (owner) add(ofCode, owner.index, symbol)
      else if (holder) add(ofVariable, holder.index, symbol)
      else if (name === ADDRESS_BANK && symbols[symbol]?.type !== STT_FUNC) inSlot.set(offset, symbol)
      else if (!isVariableSection(name)) always.push(symbol)
    }
  }
  return { ofCode, ofVariable, inSlot, always }
}

/**
 * Lists the PTX functions whose code is in a cubin function: itself, and the local functions that were copied into it.
 */
export const namesInPtx = ({ name, localFunctions }: CubinFunction): string[] => [
  name,
  ...localFunctions.map((local) => local.name.replace(/^\$.*?\$/, '')),
]

/**
 * Works out what `roots`, which are functions of one cubin, need. `pointedTo` names the variables whose addresses they
 * are passed. `image` is that cubin in either of the forms that a dump can hold: as loaded, or as built.
 */
export async function reachOf(
  { loader }: Workspace,
  image: Cubin,
  roots: readonly CodeFunction[],
  pointedTo: readonly string[] = [],
): Promise<Reach> {
  const { elf } = image
  const byName = new Map(roots[0]!.module.functions().map((fn) => [fn.name, fn]))
  const bySection = new Map(image.functions().map((fn) => [fn.section.index, fn]))
  const { offsets, isExact } = offsetsBeforeLoading(image)
  const variables = variablesOf(image, offsets)
  const constants = variables.filter(({ section }) => elf.nameOf(elf.sections[section]!) === USER_CONSTANTS)
  const { ofCode, ofVariable, inSlot, always } = referencesIn(image, variables)

  const kept = new Set<CubinFunction>()
  const symbols = new Set<number>()
  const waiting: CubinFunction[] = []
  function follow(start: readonly number[], startFunctions: readonly CubinFunction[] = []): void {
    const pending = [...start]
    function enter(fn: CubinFunction | undefined): void {
      if (!fn || kept.has(fn)) return
      kept.add(fn)
      waiting.push(fn)
      for (const symbol of ofCode.get(fn.section.index) ?? []) pending.push(symbol)
    }
    startFunctions.forEach(enter)
    for (const index of pending) {
      if (symbols.has(index)) continue
      symbols.add(index)
      enter(bySection.get(elf.symbols()[index]?.section ?? 0))
      for (const symbol of ofVariable.get(index) ?? []) pending.push(symbol)
    }
  }
  const wanted = new Set(roots.map(({ name }) => name))
  follow(
    [...always, ...variables.filter(({ name }) => pointedTo.includes(name)).map(({ index }) => index)],
    image.functions().filter(({ name }) => wanted.has(name)),
  )

  let hasSpareData = false
  let ptx: Reach['ptx'] = new Map()
  while (waiting.length > 0) {
    const wave = waiting.splice(0)
    for (const chunk of inSlot.size > 0 ? inChunks(wave, FUNCTIONS_AT_ONCE) : [])
      for (const { sass, missing } of await loader.loadMany(chunk.flatMap(({ name }) => byName.get(name) ?? []))) {
        const slots = missing ? null : addressSlots(sass.instructions)
        hasSpareData ||= slots === null
        follow(slots?.flatMap((slot) => inSlot.get(slot) ?? []) ?? [...inSlot.values()])
      }
    const names = [...kept].flatMap(namesInPtx)
    ptx = new Map(image.ptxSections().map((section) => [section, neededDeclarations(image.ptxIn(section), names)]))
    // Code can read a `__constant__` variable through any register or pointer, so only the PTX shows which ones it
    // uses.
    const declared = new Set([...ptx.values()].flat().map(({ name }) => name))
    const isTold = [...kept].every(({ name }) => declared.has(name) || isFixedName(name))
    hasSpareData ||= !isTold && constants.length > 0
    follow(constants.filter(({ name }) => !isTold || declared.has(name)).map(({ index }) => index))
  }
  // If a variable's offset is only a guess, the bytes that are kept may belong to another variable.
  hasSpareData ||= !isExact && variables.some((each) => symbols.has(each.index) && !isLiteral(each))
  const functions = image.functions().filter((fn) => kept.has(fn))
  return { cubin: image, functions, variables, offsets, symbols, ptx, hasSpareData }
}
