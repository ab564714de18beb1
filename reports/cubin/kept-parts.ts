import { isRelocationTable, isSymbolTable, ownerOf, SHF_ALLOC, STT_CUDA_OBJECT } from '../../parsers/cubin/links'
import { type ElfSymbol, STT_FUNC, STT_OBJECT } from '../../parsers/elf/elf-file'
import { type Section, SHT_SYMTAB } from '../../parsers/elf/section-table'
import { remember } from '../../parsers/lazy'
import { isVariableSection, type Reach } from './reach'
import { isFixedName } from './symbol-names'

/** The driver reads these module-wide sections, besides those that it loads. No other module-wide section is kept. */
const OF_THE_MODULE =
  /^(?:\.(?:sh)?strtab|\.note\.nv\.(?:tkinfo|cuinfo|cuver)|(?:\.nv\.merc)?\.nv\.info|\.nv\.(?:compat|callgraph|prototype|rel\.action|u[fd]t\.entry))$/
/** Matches the sections of variables in a capsule, the second copy of the code that a cubin has from sm_100 on. */
const CAPSULE_VARIABLES = /^\.nv\.merc\.nv\.(?:global|constant\.user)/

/** Decides which sections and symbols of a cubin are kept, apart from debug information. */
export class KeptParts {
  private readonly code: Set<number>
  private readonly usedNames: Set<string>
  private readonly tables = new Map<number, ElfSymbol[]>()

  constructor(private readonly reach: Reach) {
    const { cubin, functions, symbols } = reach
    this.code = new Set(functions.map(({ section }) => section.index))
    this.usedNames = new Set([...symbols].flatMap((index) => cubin.elf.symbols()[index]?.name ?? []))
  }

  hasSection(section: Section): boolean {
    const { elf } = this.reach.cubin
    const owner = ownerOf(elf, section)
    if (owner) return this.code.has(owner.index)
    if (!isRelocationTable(section))
      return isSymbolTable(section) || (section.flags & SHF_ALLOC) !== 0 || OF_THE_MODULE.test(elf.nameOf(section))
    return ((elf.sections[section.info]?.flags ?? 0) & SHF_ALLOC) !== 0
  }

  symbolsOf(table: Section): ElfSymbol[] {
    return remember(this.tables, table.index, () => this.reach.cubin.elf.symbolsOf(table))
  }

  /** Whether a symbol is kept. `user` is the symbol table, or a section that links to it. */
  hasSymbol(user: Section, index: number): boolean {
    const { elf } = this.reach.cubin
    const linked = isSymbolTable(user) ? user : elf.sections[user.link]
    const table = linked && isSymbolTable(linked) ? linked : elf.sections.find(isSymbolTable)
    const symbol = table && this.symbolsOf(table)[index]
    const home = symbol && elf.sections[symbol.section]
    if (!home) return false
    const isNamedThing = [STT_OBJECT, STT_CUDA_OBJECT, STT_FUNC].includes(symbol.type)
    // A capsule's symbol table has the same names in another order, so its symbols are matched by name.
    const isUsed = table.type === SHT_SYMTAB ? this.reach.symbols.has(index) : this.usedNames.has(symbol.name)
    if (home.index === 0) return !isNamedThing || isUsed || isFixedName(symbol.name)
    const name = elf.nameOf(home)
    return (
      this.hasSection(home) && (!isNamedThing || isUsed || !(isVariableSection(name) || CAPSULE_VARIABLES.test(name)))
    )
  }
}
