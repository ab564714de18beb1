import { readFileSync } from 'node:fs'

const read = (path: string): string => readFileSync(new URL(`../${path}`, import.meta.url), 'utf8')

/** Every launcher runs this script before Node, to note what capture must pass on to the program. */
const NOTE = read('src-main/capture/inherited/note.sh')

/**
 * Node starts four threads for V8's compiler, which compete with the analysis on a machine with few cores. With this
 * option it starts one fewer than there are cores. `capture` does not get it, since it runs beside each of a job's many
 * processes.
 */
const THREAD_POOL = '--v8-pool-size=0'

/**
 * The head of the npm package's command. To a shell it is a launcher that ends by starting Node on the same file, and
 * to Node it is a string and two comments. On Windows, npm reads the first line to learn which program to start.
 */
export function commandHeader(platform: NodeJS.Platform): string {
  if (platform === 'win32') return '#!/usr/bin/env node\n'
  return `#!/bin/sh\n':' //; : '\n/* '\n${NOTE}[ "\${1-}" = capture ] || exec node ${THREAD_POOL} -- "$0" "$@"\nexec node -- "$0" "$@"\n*/\n`
}

/**
 * The launcher of the wheel and the archive. `home` is the path of their other files, from the folder above the
 * launcher's own.
 */
export function bundledLauncher(home: string): string {
  return read('packaging/faultline.sh')
    .replace('@HOME@', home)
    .replace('@THREAD_POOL@', THREAD_POOL)
    .replace('# @NOTE@\n', () => NOTE)
}
