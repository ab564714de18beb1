import { readFileSync } from 'node:fs'

const read = (path: string): string => readFileSync(new URL(`../${path}`, import.meta.url), 'utf8')

/** Every launcher runs this script before Node, to note what capture must pass on to the program. */
const NOTE = read('src-main/capture/inherited/note.sh')

/**
 * The head of the npm package's command. To a shell it is a launcher that ends by starting Node on the same file, and
 * to Node it is a string and two comments. On Windows, npm reads the first line to learn which program to start.
 */
export function commandHeader(platform: NodeJS.Platform): string {
  if (platform === 'win32') return '#!/usr/bin/env node\n'
  return `#!/bin/sh\n':' //; : '\n/* '\n${NOTE}exec node -- "$0" "$@"\n*/\n`
}

/**
 * The launcher of the wheel and the archive. `home` is the path of their other files, from the folder above the
 * launcher's own.
 */
export function bundledLauncher(home: string): string {
  return read('packaging/faultline.sh')
    .replace('@HOME@', home)
    .replace('# @NOTE@\n', () => NOTE)
}
