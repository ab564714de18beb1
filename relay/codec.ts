// Values cross threads, processes and sockets as the same bytes, so what works on one transport works on all.
// A message is a u32 length, that much JSON, then the raw bytes of each Uint8Array in it.

/**
 * The key that marks an object as the encoding of a value that JSON cannot represent. A real key that starts with `$`
 * is escaped with a second `$`.
 */
const TAG = '$'

type Fields = Record<string, unknown>

const encoder = new TextEncoder()
const decoder = new TextDecoder()

function pack(value: unknown, blobs: Uint8Array[]): unknown {
  if (value === undefined) return { [TAG]: 'undefined' }
  if (typeof value === 'bigint') return { [TAG]: 'bigint', text: value.toString() }
  if (typeof value === 'number' && !Number.isFinite(value)) return { [TAG]: 'number', text: String(value) }
  if (value === null || typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean')
    return value
  if (value instanceof Uint8Array) {
    blobs.push(value)
    return { [TAG]: 'bytes', length: value.length }
  }
  if (Array.isArray(value)) return value.map((item) => pack(item, blobs))
  if (typeof value !== 'object' || Object.getPrototypeOf(value) !== Object.prototype)
    throw new TypeError('Only plain data, bigints and Uint8Arrays can be sent to or from the engine')
  const fields = withTaggedKeys({ ...value }, (key) => TAG + key)
  for (const key in fields) fields[key] = pack(fields[key], blobs)
  return fields
}

function unpack(value: unknown, takeBytes: (length: number) => Uint8Array): unknown {
  if (typeof value !== 'object' || value === null) return value
  if (Array.isArray(value)) return value.map((item) => unpack(item, takeBytes))
  const { [TAG]: tag, text, length } = value as Fields
  if (tag === 'undefined') return undefined
  if (tag === 'bigint') return BigInt(text as string)
  if (tag === 'number') return Number(text)
  if (tag === 'bytes') return takeBytes(length as number)
  const fields = withTaggedKeys(value as Fields, (key) => key.slice(1))
  for (const key in fields) fields[key] = unpack(fields[key], takeBytes)
  return fields
}

/** Renames the keys that start with `TAG`. An object that has none is returned as it is. */
function withTaggedKeys(fields: Fields, rename: (key: string) => string): Fields {
  if (!Object.keys(fields).some((key) => key.startsWith(TAG))) return fields
  return Object.fromEntries(
    Object.entries(fields).map(([key, item]) => [key.startsWith(TAG) ? rename(key) : key, item]),
  )
}

/** `reserved` bytes are left free at the start, for the caller's own header. */
export function encodeValue(value: unknown, reserved = 0): Uint8Array {
  const blobs: Uint8Array[] = []
  const json = encoder.encode(JSON.stringify(pack(value, blobs)))
  const message = new Uint8Array(blobs.reduce((sum, blob) => sum + blob.length, reserved + 4 + json.length))
  new DataView(message.buffer).setUint32(reserved, json.length, true)
  let at = reserved + 4
  for (const part of [json, ...blobs]) {
    message.set(part, at)
    at += part.length
  }
  return message
}

export function decodeValue(message: Uint8Array): unknown {
  let at = 4 + new DataView(message.buffer, message.byteOffset, message.length).getUint32(0, true)
  const json: unknown = JSON.parse(decoder.decode(message.subarray(4, at)))
  return unpack(json, (length) => new Uint8Array(message.subarray(at, (at += length))))
}
