import type { InputFile } from '../../src-main/engine/session'
import { ask, useActivity } from './ask'
import { desktop } from './connection'

const PIECE_SIZE = 4 << 20

/** Uploads last only as long as the page, so they are no use among the recent files. */
export const uploadedPaths = new Set<string>()

async function readPiece(file: File, from: number): Promise<Uint8Array> {
  try {
    return new Uint8Array(await file.slice(from, from + PIECE_SIZE).arrayBuffer())
  } catch {
    const message = `${file.name}: the browser cannot read it; if it is a folder, drop the files in it`
    throw Object.assign(new Error(message), { name: 'InputError' })
  }
}

async function upload(file: File): Promise<InputFile> {
  const key = crypto.randomUUID().replaceAll('-', '')
  let path = ''
  // The next piece is read during each call, so that there is always a call for Cancel to stop.
  for (let done = 0, piece = await readPiece(file, 0); done === 0 || done < file.size; done += PIECE_SIZE) {
    useActivity.setState({ progress: { task: `Uploading ${file.name}`, done, total: file.size } })
    ;[path, piece] = await Promise.all([ask('appendUpload', key, piece), readPiece(file, done + PIECE_SIZE)])
  }
  uploadedPaths.add(path)
  return { path, name: file.name }
}

/** Makes files of the page readable to the engine: by their path on the desktop, and otherwise as a copy. */
export async function handOver(files: File[]): Promise<InputFile[]> {
  const handed: InputFile[] = []
  for (const file of files) {
    const path = desktop?.pathOf(file)
    handed.push(path ? { path } : await upload(file))
  }
  return handed
}
