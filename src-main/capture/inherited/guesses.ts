import { readdirSync, readlinkSync } from 'node:fs'
import { constants } from 'node:os'
import { basename } from 'node:path'
import { isatty } from 'node:tty'
import { procFile, signalsIn, stateOf } from '../processes'

// Node changes descriptors and signal handling as it starts. A launcher normally saves the original state with note.sh.
// If capture is started directly, as `node cli.cjs`, the functions here infer that state instead.

const EVENT_LOOP = /^anon_inode:\[(?:eventpoll|eventfd|io_uring)\]$/

/** What each of a process's descriptors leads to, such as a path or `pipe:[4711]`. */
function linksOf(pid: number | 'self'): Map<number, string> {
  const links = new Map<number, string>()
  try {
    for (const name of readdirSync(`/proc/${pid}/fd`))
      try {
        links.set(Number(name), readlinkSync(`/proc/${pid}/fd/${name}`))
      } catch {
        // This was the descriptor that readdirSync used for the listing, and it has been closed since.
      }
  } catch {
    // The process is another user's, or this is not Linux.
  }
  return links
}

function accessOf(descriptor: number): 'read' | 'write' | 'both' {
  const flags = parseInt(/^flags:\s*(\d+)/m.exec(procFile('self', `fdinfo/${descriptor}`))?.[1] ?? '0', 8)
  return flags & 2 ? 'both' : flags & 1 ? 'write' : 'read'
}

/**
 * Infers which descriptors were inherited, by leaving out Node's own: those of its event loops, and pipes of which only
 * this process has both ends. A pipe that the parent has open too, such as make's job server, was inherited.
 */
export function guessDescriptors(): number[] {
  const own = [...linksOf('self')]
  const parents = new Set(linksOf(process.ppid).values())
  function isNodes(link: string): boolean {
    if (!link.startsWith('pipe:') || parents.has(link)) return EVENT_LOOP.test(link)
    const ends = own.filter(([, other]) => other === link).map(([descriptor]) => accessOf(descriptor))
    return ends.sort().join() === 'read,write'
  }
  return own.filter(([descriptor, link]) => descriptor > 2 && !isNodes(link)).map(([descriptor]) => descriptor)
}

/**
 * Whether capture was probably started under nohup. In doubt the answer is yes, since a wrong "no" lets a hangup kill
 * the job.
 */
export function seemsToIgnoreHangups(): boolean {
  if (signalsIn(procFile(process.ppid, 'status'), 'SigIgn').includes(constants.signals.SIGHUP)) return true
  // nohup redirects output away from a terminal. If either stream is still a terminal, this process is not under nohup.
  if (isatty(1) || isatty(2)) return false
  return (
    // bash and zsh name the command that they run in this variable.
    basename(process.env._ ?? '') === 'nohup' ||
    /\0-\w*c\0(?:[^\0]*[\s/;&(])?nohup\s/.test(procFile(process.ppid, 'cmdline')) ||
    (!isatty(0) && stateOf('self')?.hasTerminal === true)
  )
}
