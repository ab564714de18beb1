import { createHash } from 'node:crypto'
import { hostname, userInfo } from 'node:os'
import { join } from 'node:path'
import type { Sha256 } from '../../analysis/workspace/code/listing-match'
import type { Identity } from '../../reports/redaction'
import { homeFolder } from './home-folder'

export const sha256: Sha256 = (data) => createHash('sha256').update(data).digest('hex')

export function dataFolder(): string {
  const { FAULTLINE_DATA_DIR, APPDATA, XDG_DATA_HOME } = process.env
  if (FAULTLINE_DATA_DIR) return FAULTLINE_DATA_DIR
  // Without a home folder, saving a note fails with an error that names FAULTLINE_DATA_DIR. That is better than falling
  // back to a temporary folder, where notes would be lost silently.
  const home = homeFolder() ?? '/'
  if (process.platform === 'win32') return join(APPDATA || home, 'Faultline')
  if (process.platform === 'darwin') return join(home, 'Library', 'Application Support', 'Faultline')
  return join(XDG_DATA_HOME || join(home, '.local', 'share'), 'faultline')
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
  return { home: homeFolder() ?? '', user: userName(), host: hostname() }
}
