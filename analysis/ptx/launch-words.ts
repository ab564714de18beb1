import { LANE_SETS, apply, constant, number, special, UNKNOWN, type Value } from '../isa/values/value'
import { multiplyAdd } from '../isa/values/words'

// Values that depend on the launch, such as the block size, are read from two made-up constant banks. One translated
// program can then serve every launch.

/** A made-up constant bank, from which PTX code reads the values in `LAUNCH_WORDS`. */
export const LAUNCH_BANK = 64
/** A made-up constant bank with the 64-bit address of each of the program's variables. */
export const ADDRESS_BANK = 65
/** The constant bank that holds `.const` variables. */
export const USER_BANK = 3

const AXES = ['x', 'y', 'z']
const onEachAxis = (name: string): string[] => AXES.map((axis) => `${name}.${axis}`)

export const LAUNCH_WORDS = [...['%ntid', '%nctaid', '%cluster_nctaid'].flatMap(onEachAxis), 'bank.low', 'bank.high']

const launchWord = (name: string): Value => constant(LAUNCH_BANK, number(4 * LAUNCH_WORDS.indexOf(name)))

/** The generic address of the bank that holds a kernel's parameters. */
export const BANK_ADDRESS = ['bank.low', 'bank.high'].map(launchWord)

/** In a cluster, a shared address has the rank of the block that owns it in the bits from this one up. */
export const RANK_SHIFT = 24
export const OWN_RANK = special('SR_CgaCtaId')
export const OWN_SHARED_START = multiplyAdd(OWN_RANK, number(1 << RANK_SHIFT), number(0))

export const [ACTIVE_LANES, LIVE_LANES] = [special(LANE_SETS.active), special(LANE_SETS.live)]

const quotient = (a: number, b: number): number => Math.floor((a >>> 0) / b) | 0

const SPECIAL_REGISTERS = new Map<string, Value>([
  ...AXES.flatMap((axis): [string, Value][] => {
    const block = special(`SR_CTAID.${axis.toUpperCase()}`)
    const [grid, cluster] = [launchWord(`%nctaid.${axis}`), launchWord(`%cluster_nctaid.${axis}`)]
    return [
      [`%tid.${axis}`, special(`SR_TID.${axis.toUpperCase()}`)],
      [`%ntid.${axis}`, launchWord(`%ntid.${axis}`)],
      [`%ctaid.${axis}`, block],
      [`%nctaid.${axis}`, grid],
      [`%cluster_nctaid.${axis}`, cluster],
      [`%cluster_ctaid.${axis}`, apply((index, size) => index % size, block, cluster)],
      [`%clusterid.${axis}`, apply(quotient, block, cluster)],
      [`%nclusterid.${axis}`, apply(quotient, grid, cluster)],
    ]
  }),
  ...['eq', 'lt', 'le', 'gt', 'ge'].map((name): [string, Value] => [
    `%lanemask_${name}`,
    special(`SR_${name.toUpperCase()}MASK`),
  ]),
  ['%laneid', special('SR_LANEID')],
  ['%cluster_ctarank', OWN_RANK],
  ['%cluster_nctarank', special('SR_CgaSize')],
])

/** A special register that is not listed above, such as `%clock` or `%smid`, has an unknown value. */
export const specialRegister = (name: string): Value => SPECIAL_REGISTERS.get(name) ?? UNKNOWN
