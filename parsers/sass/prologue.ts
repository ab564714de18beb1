/** From sm_70 on, a kernel starts by loading its stack pointer. */
export function loadsStackPointer(statement: string): boolean {
  return /^(?:LDC|MOV|IMAD\.MOV\.U32) R1, ?(?:RZ, ?RZ, ?)?c\[0x0\] ?\[0x(?:28|37c)\]$/.test(statement)
}

/**
 * On sm_87, a kernel may reset the convergence barriers before it loads its stack pointer. This matches the test that
 * decides whether it does.
 */
export function isBarrierResetTest(statement: string): boolean {
  return /^ISETP\.NE\.U32\.AND P0, ?PT, ?RZ, ?UR2, ?PT$/.test(statement)
}

export function isPrologue(statement: string): boolean {
  return loadsStackPointer(statement) || isBarrierResetTest(statement)
}
