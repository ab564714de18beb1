// Writes CUDA core dumps as each driver would. It shares nothing with the reader: rows are packed field by field.

const TYPES = {
  global: 2,
  registers: 5,
  relocatedImage: 7,
  devices: 9,
  contexts: 10,
  sms: 11,
  grids: 12,
  blocks: 13,
  warps: 14,
  lanes: 15,
  modules: 16,
  predicates: 17,
  metadata: 22,
}

export const DRIVERS = [346, 400, 525, 550, 555, 565, 570, 575, 580, 590, 999]

/** `parts` maps the driver that added some fields to their values: a bigint takes 8 bytes, and a number 4. */
function row(driver, parts) {
  // A driver of the future has fields that nobody knows yet.
  const fields = Object.entries({ ...parts, 999: [0xdeadbeef, 0xdeadbeef] }).flatMap(([since, values]) =>
    driver >= Number(since) ? values : [],
  )
  return Buffer.concat(
    fields.map((value) =>
      Buffer.from((typeof value === 'bigint' ? BigUint64Array.of(value) : Uint32Array.of(value)).buffer),
    ),
  )
}

/**
 * Each block is `{ index, warps }`, each warp `{ errorPc, lanes }`, and each lane `{ pc, exception, registers }`.
 * `memorySize` bytes of zeros come first, as global memory does, without being held in memory.
 */
export function writeDump({ driver, image, entry = 0n, blocks = [], memorySize = 0, ...more }) {
  const { smCount = 1, smFault = null, clusterSize = [0, 0, 0], barrierScope = 0, flags = 0 } = more
  const sections = [{ type: 0, data: Buffer.alloc(0) }]
  const add = (kind, link, info, data, entrySize = 0) =>
    sections.push({ type: 0x80000000 + TYPES[kind], link, info, data, entrySize }) - 1
  const table = (kind, link, info, rows) => add(kind, link, info, Buffer.concat(rows), rows[0]?.length ?? 8)
  const words = (values) => Buffer.from(Uint32Array.from(values).buffer)

  if (memorySize)
    sections.push({
      type: 0x80000000 + TYPES.global,
      address: 0x7f0000000000n,
      size: memorySize,
      data: Buffer.alloc(0),
    })
  const devices = table('devices', 0, 0, [
    row(driver, { 0: [1n, 0n, 0n, 0, 0, 0, 1, 64, 32, 255, 8, 9, 0, 16, 0], 400: [63, 8], 575: [16, 0] }),
  ])
  const contexts = table('contexts', devices, 0, [row(driver, { 0: [7n, 0x7e0000000000n, 0x7d0000000000n, 0n, 0, 1] })])
  const modules = table('modules', contexts, 0, [row(driver, { 0: [42n] })])
  if (image) add('relocatedImage', modules, 0, image)
  const launch = [1n, 7n, 0n, entry, 42n, 0n, 0x210n, 0, 0, 2, 16, blocks.length, 1, 1, 64, 2, 1, 0, 1]
  table('grids', devices, 0, [row(driver, { 0: launch, 525: [0, 0, 0, 0], 565: [0, 0, 0, 0] })])
  const sms = table(
    'sms',
    devices,
    0,
    Array.from({ length: smCount }, (_, id) => {
      const fault = id === smFault?.sm ? [smFault.exception, 1, smFault.errorPc] : [0, 0, 0n]
      return row(driver, { 0: [id, 0], 555: fault, 565: [0, 0, 0, 0], 580: [0n] })
    }),
  )
  const blockTable = table(
    'blocks',
    sms,
    0,
    blocks.map(({ index }) => row(driver, { 0: [1n, ...index, 0], 525: [0, 0, 0, 0], 565: [...clusterSize, 0] })),
  )
  blocks.forEach(({ warps }, blockRow) => {
    const warpRows = warps.map(({ errorPc, lanes }, id) => {
      const mask = 2 ** lanes.length - 1
      return row(driver, {
        0: [errorPc ?? 0n, id, mask, mask, 0, errorPc ? 1 : 0, 0],
        525: [16, 0],
        570: [2048, 0],
        575: [0, mask, 0, 0],
        590: [barrierScope, 0, 0n],
      })
    })
    const warpTable = table('warps', blockTable, blockRow, warpRows)
    warps.forEach(({ lanes }, warpRow) => {
      const laneRows = lanes.map(({ pc, exception = 0 }, id) =>
        row(driver, { 0: [pc, 0n, id, 32 * warpRow + id, 0, 0, exception, 0, 0, 0], 575: [1, 0] }),
      )
      const laneTable = table('lanes', warpTable, warpRow, laneRows)
      lanes.forEach(({ registers = [] }, laneRow) => {
        add('registers', laneTable, laneRow, words(registers), 4)
        add('predicates', laneTable, laneRow, words([0, 0, 0, 0, 0, 0, 0, 1]), 4)
      })
    })
  })
  if (driver >= 565) table('metadata', 0, 0, [row(driver, { 0: [0n, driver, 12, 13, 0, flags, 1_700_000_000] })])
  sections.push(
    { type: 3, name: 1, data: Buffer.from('\0Synthetic GPU\0') },
    { type: 3, name: 9, data: Buffer.from('\0.strtab\0.shstrtab\0') },
  )
  return layOut(sections, memorySize)
}

function layOut(sections, hole) {
  const headers = Buffer.alloc(64 * sections.length)
  let offset = 64
  sections.forEach(
    ({ name = 0, type, address = 0n, data, size = data.length, link = 0, info = 0, entrySize = 0 }, index) => {
      row(0, { 0: [name, type, 0n, address, BigInt(offset), BigInt(size), link, info, 0n, BigInt(entrySize)] }).copy(
        headers,
        64 * index,
      )
      offset += size
    },
  )
  const isExtended = sections.length >= 0xff00
  if (isExtended) row(0, { 0: [BigInt(sections.length), sections.length - 1] }).copy(headers, 32)

  const head = Buffer.alloc(64)
  head.write('\x7fELF\x02\x01\x01')
  head.writeUInt16LE(4, 16)
  head.writeUInt16LE(190, 18)
  head.writeBigUInt64LE(BigInt(offset), 40)
  head.writeUInt16LE(64, 58)
  head.writeUInt16LE(isExtended ? 0 : sections.length, 60)
  head.writeUInt16LE(isExtended ? 0xffff : sections.length - 1, 62)
  const tail = Buffer.concat([...sections.map(({ data }) => data), headers])

  const source = {
    size: 64 + hole + tail.length,
    bytesRead: 0,
    read(start, length) {
      source.bytesRead += length
      if (start < 64) return head.subarray(start, start + length)
      return start < 64 + hole ? new Uint8Array(length) : tail.subarray(start - 64 - hole, start - 64 - hole + length)
    },
  }
  return { source, bytes: hole ? null : Buffer.concat([head, tail]) }
}
