import { createHash } from 'node:crypto'
import { homedir, hostname, userInfo } from 'node:os'
import { join } from 'node:path'
import type { Sha256 } from '../../analysis/workspace/code/listing-match'
import type { Identity } from '../../reports/redaction'

export const sha256: Sha256 = (data) => createHash('sha256').update(data).digest('hex')

export function dataFolder(): string {
  const { FAULTLINE_DATA_DIR, APPDATA, XDG_DATA_HOME } = process.env
  if (FAULTLINE_DATA_DIR) return FAULTLINE_DATA_DIR
  if (process.platform === 'win32') return join(APPDATA || homedir(), 'Faultline')
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Application Support', 'Faultline')
  return join(XDG_DATA_HOME || join(homedir(), '.local', 'share'), 'faultline')
}

function userName(): string {
  try {
    return process.env.USER || userInfo().username
  } catch {
    // In a container the account may have no name.
    return ''
  }
}

export function identity(): Identity {
  return { home: homedir(), user: userName(), host: hostname() }
}
