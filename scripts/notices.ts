// Writes the notices that the licences of bundled packages leave out, and fails the build if something ships without
// one.
import { readFileSync } from 'node:fs'
import { basename } from 'node:path'
import type { Plugin } from 'vite'

const read = (path: string): string => readFileSync(path, 'utf8')
const installed = (file: string): string => read(`node_modules/${file}`)
const openingComment = (file: string): string => /\/\*![^]*?\*\//.exec(installed(file))![0]

/** Maps a pattern for a bundled module or a shipped file to the notices that it needs, by name. */
const NOTICES: [RegExp, () => Record<string, string>][] = [
  [
    /capstone\.wasm$/,
    () => ({ capstone: read('packaging/notices/capstone.txt'), llvm: read('packaging/notices/llvm.txt') }),
  ],
  [/iced_x86_bg\.wasm$/, () => ({ 'iced-x86': installed('iced-x86/LICENSE.txt') })],
  [
    /index_bg\.wasm$/,
    () => ({
      demanglers: `${read('packaging/notices/demanglers.txt')}\n${installed('gecko-profiler-demangle/LICENSE-APACHE')}`,
    }),
  ],
  [/xz-decompress\.js$/, () => ({ 'xz-decompress': openingComment('xz-decompress/dist/package/xz-decompress.js') })],
  // This package is MIT-licensed by the author of xxhashjs, and has no licence file of its own.
  [
    /cuint\/lib\/uint64\.js$/,
    () => ({ cuint: `Copyright (C) 2013, Pierre Curto\n\n${installed('xxhashjs/LICENSE')}` }),
  ],
  [/monaco-editor\/.*editor\.api\.js$/, () => ({ 'monaco-editor': installed('monaco-editor/ThirdPartyNotices.txt') })],
  [/codicon.*\.ttf$/, () => ({ codicons: read('packaging/notices/codicons.txt') })],
  [
    /dompurify\.js$/,
    () => ({
      dompurify: `${openingComment('monaco-editor/esm/vs/base/browser/dompurify/dompurify.js')}\n\n${installed('dompurify/LICENSE')}`,
    }),
  ],
]

/** Vite gathers each package's own licence, but compiled code and fonts hold other people's work too. */
const FOREIGN_FILE = /\.(?:wasm|node|ttf|otf|woff2?)$/
/** Matches the licence banner with which another project's code starts where a package includes a copy of it. */
const BANNER = /^\/\*! @license (\S+)/

export function notices(): Plugin {
  return {
    name: 'notices',
    enforce: 'post',
    generateBundle(_, bundle) {
      const modules = Object.values(bundle).flatMap((file) => (file.type === 'chunk' ? file.moduleIds : []))
      const shipped = [...Object.keys(bundle), ...modules].map((path) => path.replaceAll('\\', '/'))
      const isCopy = (path: string): boolean => {
        const [, author] = /node_modules\/.*\.[cm]?js$/.test(path) ? (BANNER.exec(read(path)) ?? []) : []
        return author !== undefined && !path.includes(`node_modules/${author.toLowerCase()}`)
      }
      for (const path of shipped.filter((each) => FOREIGN_FILE.test(each) || isCopy(each)))
        if (!NOTICES.some(([pattern]) => pattern.test(path)))
          this.error(`${basename(path)} ships without a notice; add one to scripts/notices.ts`)
      for (const [pattern, texts] of NOTICES)
        for (const [name, source] of shipped.some((path) => pattern.test(path)) ? Object.entries(texts()) : [])
          this.emitFile({ type: 'asset', fileName: `licences/${name}.txt`, source })
    },
  }
}
