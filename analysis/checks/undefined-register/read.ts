import type { RegisterId } from '../../isa/registers'

/** A register that an instruction reads. */
export interface Read {
  index: number
  register: RegisterId
}
