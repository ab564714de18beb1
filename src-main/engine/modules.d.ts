declare module 'gecko-profiler-demangle/index_bg.js' {
  export function __wbg_set_wasm(exports: unknown): void
  export function demangle_any(name: string): string
}

/** Node has WebAssembly, but only the DOM's types declare it. */
declare namespace WebAssembly {
  class Module {
    constructor(bytes: Uint8Array)
  }
  class Instance {
    constructor(module: Module, imports: object)
    readonly exports: Record<string, unknown>
  }
}

declare module '@alexaltea/capstone-js' {
  interface Decoder {
    disasm(bytes: Uint8Array, address: bigint): { mnemonic: string; op_str: string }[]
  }
  export default function load(): Promise<{
    ARCH_ARM64: number
    MODE_ARM: number
    Capstone: new (architecture: number, mode: number) => Decoder
  }>
}
