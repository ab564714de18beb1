import { writeFileSync } from 'node:fs'
import { RecordWriter } from './record-writer'

/** Writes a record in which a kernel uses a freed buffer, after 100,000 launches and fills on another stream. */
export function writeLongRecord(path) {
  const [address, other] = [0x7f00_0000_0000n, 0x7f00_0020_0000n]
  const writer = new RecordWriter({ eventBytes: 1 << 25 }).allocate(1, address, 4096).allocate(2, other, 512)
  for (let nth = 0; nth < 100_000; nth++)
    if (nth % 4 === 0) writer.fill(null, other, 1 + (nth % 511), 0, { stream: 0x50 })
    else writer.launch(10 + (nth % 200), { name: `layer${nth % 200}`, parameters: [[8, other]] }, { stream: 0x50 })
  writer.free(3, address, 'device').launch(4, { name: 'late', parameters: [[8, address]] })
  writeFileSync(path, writer.bytes())
  return path
}
