// ptxas adds functions of its own to a kernel, with names such as `$__internal_2_$__cuda_sm70_shflsync_down`.

const HELPER = /(?:^|\$)__cuda_(?:sm_?\d|reduxsync)/
const MASKED_OPERATIONS: [RegExp, string][] = [
  [/__cuda_sm\d+_shflsync|^__shfl(?:_\w+)?_sync\b/, 'shuffle'],
  [/__cuda_sm\d+_votesync|^__(?:ballot|all|any|uni)_sync\b/, 'vote'],
  [/__cuda_sm\d+_matchsync|^__match_\w+_sync\b/, 'match'],
  [/__cuda_reduxsync|^__reduce_\w+_sync\b/, 'reduction'],
  [/__cuda_sm\d+_warpsync|^__syncwarp\b/, '__syncwarp'],
]

export const isCompilerHelper = (name: string): boolean => HELPER.test(name)

/** If this is a helper that traps when a tcgen05 guardrail check fails, gives the name of that check. */
export const guardrailIn = (name: string | null): string | null =>
  /tcgen05_guardrail_trap_(\w+)/.exec(name ?? '')?.[1] ?? null

/** If this helper or intrinsic takes a lane mask, names the warp-level operation that it performs. */
export const maskedOperationIn = (name: string | null): string | null =>
  MASKED_OPERATIONS.find(([pattern]) => pattern.test(name ?? ''))?.[1] ?? null
