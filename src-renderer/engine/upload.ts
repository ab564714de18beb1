import type { InputFile } from '../../src-main/engine/session'
import { ask, useActivity } from './ask'
import { desktop } from './connection'
import { keepCopy, keptCopy } from './upload-copies'

const PIECE_SIZE = 4 << 20

/** An input, as the page knows it. */
export interface PageFile extends InputFile {
  /** Set if the file was pasted or uploaded, and so is in a temporary folder. It is the key of the browser's copy. */
  upload?: string
}

async function readPiece(file: Blob, name: string, from: number): Promise<Uint8Array> {
  try {
    return new Uint8Array(await file.slice(from, from + PIECE_SIZE).arrayBuffer())
  } catch {
    const message = `${name}: the browser cannot read it; if it is a folder, drop the files in it`
    throw Object.assign(new Error(message), { name: 'InputError' })
  }
}

const newKey = (): string => crypto.randomUUID().replaceAll('-', '')

/** Uploads a file, and returns its path on the engine's machine. */
async function send(file: Blob, name: string): Promise<string> {
  const key = newKey()
  let path = ''
  // The next piece is read during each call, so that there is always a call for Cancel to stop.
  for (let done = 0, piece = await readPiece(file, name, 0); done === 0 || done < file.size; done += PIECE_SIZE) {
    useActivity.setState({ progress: { task: `Uploading ${name}`, done, total: file.size } })
    ;[path, piece] = await Promise.all([ask('appendUpload', key, piece), readPiece(file, name, done + PIECE_SIZE)])
  }
  return path
}

function unusedName(name: string, others: readonly InputFile[]): string {
  const isTaken = (wanted: string): boolean => others.some((other) => other.name === wanted)
  let free = name
  for (let nth = 2; isTaken(free); nth++) free = `${name} (${nth})`
  return free
}

/** Makes the page's files readable by the engine: by their paths on the desktop, and otherwise by uploading them. */
export async function handOver(files: File[], beside: readonly InputFile[]): Promise<PageFile[]> {
  const handed: PageFile[] = []
  for (const file of files) {
    const own = desktop?.pathOf(file)
    const name = unusedName(file.name, [...beside, ...handed])
    const upload = newKey()
    handed.push(own ? { path: own } : { path: await send(file, name), name, upload })
    if (!desktop) await keepCopy(upload, file)
  }
  return handed
}

/** Uploads a file again if the engine no longer has it. Null if the browser has no copy of it either. */
export async function handOverAgain(file: PageFile): Promise<PageFile | null> {
  if (!file.upload || (await ask('exists', file.path))) return file
  const copy = await keptCopy(file.upload)
  return copy && { ...file, path: await send(copy, file.name!) }
}
