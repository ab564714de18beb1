// The numbers, and the action that each calls for, follow NVIDIA's Xid catalogue and the driver's nverror.h. The
// descriptions are Faultline's own.

import type { Blame } from './log'

/** `kernel` is a program's own fault or hang, and a `notice` stops no work. */
export type XidClass = 'kernel' | Blame | 'notice'

const range = (first: number, last: number): number[] =>
  Array.from({ length: last - first + 1 }, (_, nth) => first + nth)

const MEANINGS: Record<XidClass, [numbers: number[], meaning: string][]> = {
  kernel: [
    [[8], 'the GPU timed out'],
    [[13], 'graphics engine exception'],
    [[31], 'MMU fault'],
    [[43], 'the channel was stopped after a fault'],
  ],
  machine: [
    [[46], 'the GPU stopped processing'],
    [[48], 'uncorrectable ECC error'],
    [[62], "the GPU's power controller halted"],
    [[64], 'bad memory could not be retired'],
    [[74, ...range(144, 150)], 'NVLink error'],
    [[79], 'the GPU fell off the bus'],
    [[95], 'uncontained ECC error'],
    [[110], "security fault in the GPU's hardware"],
    [[119, 175], "the GPU's firmware did not answer"],
    [[120], "error in the GPU's firmware"],
    [[136], 'an NVLink failed to train'],
    [[140], 'unrecovered ECC error'],
    [[143], 'the GPU failed to start'],
    [[151], 'the rotation of encryption keys failed'],
    [[154], 'the GPU needs recovery'],
    [[155], 'an NVLink was taken down'],
    [[156], 'a faulty unit of the GPU was retired, and the GPU needs a reset'],
    [[158], 'fatal timeout in the GPU'],
    [[167], 'fatal PCIe timeout'],
    [[169], "the GPU's security controller halted"],
    [[171], 'uncorrectable ECC error in DRAM'],
    [[172], 'uncorrectable ECC error in SRAM'],
    [[173], 'the link to the CPU failed'],
  ],
  'machine-or-peer': [[[94], 'contained ECC error']],
  'machine-or-program': [
    [[11, 25, 32, 80], "the GPU's stream of commands was invalid or corrupted"],
    [[...range(39, 41), ...range(70, 72), ...range(75, 77), 85, ...range(126, 135)], 'copy engine error'],
    [[60], "error in the GPU's security controller"],
    [[68, ...range(82, 84), 86, 88, 89, ...range(96, 105), 139], 'error in a video or image engine'],
    [[69], 'the graphics engine refused a command'],
    [[109], 'context switch timeout'],
  ],
  notice: [
    [[45], "a process's work was removed, as when it is killed or after another error"],
    [[54], 'the GPU lacks its auxiliary power'],
    [[63], 'a bad row or page of memory was marked for retirement'],
    [[92], 'many memory errors were corrected'],
    [[108], 'another GPU could not translate an address sent over NVLink, which a bad peer pointer can cause'],
    [[121], 'errors on the link to the CPU were corrected'],
    [[137], 'another GPU refused an access over NVLink, which a bad peer pointer can cause'],
    [[157], 'a faulty unit of the GPU could not be retired'],
    [[160], 'a memory channel was retired'],
    [[161], 'a memory channel could not be retired'],
  ],
}

export const XIDS = new Map(
  Object.entries(MEANINGS).flatMap(([xidClass, rows]) =>
    rows.flatMap(([numbers, meaning]) =>
      numbers.map((number) => [number, { xidClass: xidClass as XidClass, meaning }] as const),
    ),
  ),
)

/**
 * The keys are the low 16 bits of a warp's error status register, as Linux's nouveau driver numbers them. The names are
 * those that NVIDIA's driver prints elsewhere.
 */
export const WARP_ERRORS: Record<number, string> = {
  0x1: 'Stack Error',
  0x2: 'API Stack Error',
  0x5: 'Misaligned PC',
  0x6: 'PC Overflow',
  0x8: 'Misaligned Register',
  0x9: 'Illegal Instruction Encoding',
  0xb: 'Illegal Instruction Parameter',
  0xd: 'Out Of Range Register',
  0xe: 'Out Of Range Address',
  0xf: 'Misaligned Address',
  0x10: 'Invalid Address Space',
}
