export const SHT_LOUSER = 0x80000000

/** Section types, counted from SHT_LOUSER. */
export const Part = {
  managedMemory: 1,
  globalMemory: 2,
  localMemory: 3,
  sharedMemory: 4,
  registers: 5,
  image: 6,
  relocatedImage: 7,
  callStack: 8,
  devices: 9,
  contexts: 10,
  sms: 11,
  grids: 12,
  blocks: 13,
  warps: 14,
  lanes: 15,
  modules: 16,
  predicates: 17,
  parameters: 18,
  uniformRegisters: 19,
  uniformPredicates: 20,
  constantBanks: 21,
  metadata: 22,
  convergenceBarriers: 23,
} as const
export type Part = (typeof Part)[keyof typeof Part]

interface TableLayout {
  /** The row size of the first driver that had this table, counting only the fields that Faultline reads. */
  shortestRow: number
  /** A table with more rows is damaged. The bound is several times what any GPU or program has. */
  mostRows: number
}

export const TABLES: Partial<Record<Part, TableLayout>> = {
  [Part.devices]: { shortestRow: 68, mostRows: 1024 },
  [Part.contexts]: { shortestRow: 24, mostRows: 1024 },
  [Part.modules]: { shortestRow: 8, mostRows: 1 << 16 },
  [Part.grids]: { shortestRow: 96, mostRows: 1 << 16 },
  [Part.constantBanks]: { shortestRow: 16, mostRows: 256 },
  [Part.sms]: { shortestRow: 4, mostRows: 4096 },
  [Part.blocks]: { shortestRow: 20, mostRows: 256 },
  [Part.warps]: { shortestRow: 28, mostRows: 256 },
  [Part.lanes]: { shortestRow: 44, mostRows: 32 },
  [Part.callStack]: { shortestRow: 20, mostRows: 1 << 20 },
  [Part.metadata]: { shortestRow: 32, mostRows: 1 },
}

/** If one of these tables is lost, the thread that faulted may be lost with it. */
export const THREAD_TABLES: readonly Part[] = [Part.sms, Part.blocks, Part.warps, Part.lanes]

/** Names a part for a message, as in `the shared memory in section 162`. */
export function describePart(part: Part, section: number): string {
  const name = Object.entries(Part).find(([, type]) => type === part)![0]
  if (part === Part.sms) return `the SMs in section ${section}`
  return `the ${name.replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`)} in section ${section}`
}
