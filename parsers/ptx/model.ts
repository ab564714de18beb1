export interface SourceLocation {
  file: string | null
  line: number
}

export type PtxSpace = 'reg' | 'param' | 'local' | 'shared' | 'global' | 'const' | 'tex'

/** A register, a parameter or a variable in memory. */
export interface PtxVariable {
  name: string
  space: PtxSpace
  /** The scalar type, such as `u32`. For an array or a vector, it is the element type. */
  type: string
  /** 1 unless it is a vector. */
  vectorLength: number
  /** In bytes. It is 0 for an array whose length is left open. */
  size: number
  align: number
  isArray: boolean
  isPointer: boolean
  isExtern: boolean
}

export type PtxOperand =
  /** A register, a variable, a label or a function. `isNegated` stands for `!` or `-` before it. */
  | { kind: 'name'; name: string; isNegated: boolean; offset: bigint }
  | { kind: 'integer'; value: bigint }
  /** `bits` are those of a float if it was written with `0f`, and otherwise of a double. */
  | { kind: 'float'; value: number; bits: bigint; isSingle: boolean }
  /** An address in square brackets. A tensor or texture operand has its coordinates in `rest`. */
  | { kind: 'address'; base: string | null; offset: bigint; rest: PtxOperand[] }
  /** A `vector` is written in braces, a `list` in parentheses, and a `pair` as `a|b`. */
  | { kind: 'vector' | 'list' | 'pair'; items: PtxOperand[] }

/** What one pair of braces declares. */
export interface PtxScope {
  outer: PtxScope | null
  variables: Map<string, PtxVariable>
  /** The register ranges that are declared like `%r<8>`, keyed by their prefix, such as `%r`. */
  numbered: Map<string, { variable: PtxVariable; count: number }>
  /** The index of the instruction after each label. */
  labels: Map<string, number>
  /** The labels that each `.branchtargets` lists. */
  branchTargets: Map<string, string[]>
}

export interface PtxInstruction {
  /** 1-based, in the PTX. */
  line: number
  /** The instruction's text as it was written, including its guard. */
  text: string
  guard: { name: string; isNegated: boolean } | null
  /** With its modifiers, such as `ld.global.u32`. */
  opcode: string
  operands: PtxOperand[]
  /** From the `.loc` before it. */
  source: SourceLocation | null
  scope: PtxScope
}

export interface PtxBody {
  instructions: PtxInstruction[]
  /** The variables of all the body's scopes, apart from registers, in the order of their declarations. */
  variables: PtxVariable[]
}

export interface PtxFunction {
  name: string
  kind: 'kernel' | 'function'
  line: number
  parameters: PtxVariable[]
  results: PtxVariable[]
  /** The numeric arguments of each directive in the function's header, such as `reqntid`. */
  directives: Map<string, number[]>
  /** Parses the function's body on the first call. Throws an `InputError` if that PTX is malformed. */
  body(): PtxBody
}

export interface PtxModule {
  /** Such as `sm_90a`. */
  target: string | null
  /** The functions that the module defines. Mere declarations are left out. */
  functions: PtxFunction[]
  variables: PtxVariable[]
}
