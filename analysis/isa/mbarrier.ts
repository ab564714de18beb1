// PTX keeps an mbarrier's 64 bits opaque. This layout was read from sm_90, which stores each count negated.

export const MBARRIER_ARCHITECTURE = 90

export interface MbarrierState {
  phase: number
  expectedArrivals: number
  pendingArrivals: number
  pendingBytes: number
}

// Bits 1 to 20 hold the expected arrivals, bits 21 to 41 the pending bytes, bits 43 to 62 the pending arrivals, and bit
// 63 the phase.

export function readMbarrier(low: number, high: number): MbarrierState {
  return {
    phase: high >>> 31,
    expectedArrivals: 0 - ((low << 11) >> 12),
    pendingArrivals: 0 - ((high << 1) >> 12),
    pendingBytes: 0 - (((high << 22) >> 11) | (low >>> 21)),
  }
}

/** Gives the lower word of an mbarrier's state if `nth` is 0, and the upper word if it is 1. */
export function wordOfMbarrier(state: MbarrierState, nth: number): number {
  const bytes = -state.pendingBytes & 0x1fffff
  return nth === 0
    ? ((-state.expectedArrivals & 0xfffff) << 1) | (bytes << 21)
    : (bytes >>> 11) | ((-state.pendingArrivals & 0xfffff) << 11) | (state.phase << 31)
}

/** A test of an mbarrier has the parity that it waits for in the top bit of its last operand. */
export const awaitedParityIn = (word: number): number => word >>> 31
