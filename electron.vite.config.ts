import { spawnSync } from 'node:child_process'
import { chmodSync, cpSync, readFileSync, writeFileSync } from 'node:fs'
import { basename, resolve } from 'node:path'
import react from '@vitejs/plugin-react'
import { defineConfig } from 'electron-vite'
import { buildRecorder } from './scripts/build-recorder'
import { commandHeader } from './scripts/launchers'
import { notices } from './scripts/notices'

// CommonJS, because older Electron runtimes open no window from an ES module.
// V8 folds a `const` into the code that it optimises, and must load a `var` at every use.
const output = {
  format: 'cjs',
  entryFileNames: '[name].cjs',
  chunkFileNames: 'chunks/[name]-[hash].cjs',
  topLevelVar: false,
  // Strip doc comments from the bundle. They would be a tenth of its size, and each start reads the bundle twice to
  // validate the cached bytecode.
  comments: { jsdoc: false, annotation: false },
} as const

// Its advice on build times would be the first thing that "npm start" prints.
const checks = { bundlerTimings: false }

const license = { fileName: 'licences/bundled.md' }

const programs = {
  cli: 'src-main/start/cli.ts',
  'cli-program': 'src-main/cli/main.ts',
  worker: 'src-main/start/worker.ts',
  'worker-program': 'src-main/engine/worker.ts',
  index: 'src-main/electron/main.ts',
  library: 'src-main/library/index.ts',
}

/** The host disassemblers and the demangler read these from the folder of their own code. */
const WASM_FILES = [
  'iced-x86/iced_x86_bg.wasm',
  '@alexaltea/capstone-js/dist/capstone.wasm',
  'gecko-profiler-demangle/index_bg.wasm',
]

/** Between them, they run most of the code that a dump needs. */
const TYPICAL_DUMPS = [
  'field/paged-attention',
  'field/ring-phase-hang',
  'field/stale-lock-hang',
  'dumps/gather',
  'dumps/assert',
  'dumps/policy-light',
].map((name) => `test/fixtures/${name}.nvcudmp.xz`)

const TYPICAL_CODE = ['binaries/policy.zstd.fatbin', 'code/attention.sm_90.cubin'].map(
  (name) => `test/fixtures/${name}`,
)

export default defineConfig({
  main: {
    plugins: [
      {
        name: 'wasm-files',
        generateBundle() {
          for (const file of WASM_FILES)
            this.emitFile({
              type: 'asset',
              fileName: `chunks/${basename(file)}`,
              source: readFileSync(resolve('node_modules', file)),
            })
        },
      },
      {
        // One character outside ASCII makes V8 decode and keep a whole file as UTF-16, which adds 10 ms to every start.
        name: 'ascii-source',
        generateBundle(_, files) {
          const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`
          for (const file of Object.values(files))
            if (file.type === 'chunk') file.code = file.code.replace(/[\u0080-\uffff]/g, escaped)
        },
      },
      notices(),
      {
        name: 'decoder-tables',
        writeBundle: ({ dir }) => cpSync('parsers/sass/decoder/tables', resolve(dir!, 'tables'), { recursive: true }),
      },
      { name: 'recorder', writeBundle: ({ dir }) => buildRecorder(dir!) },
      {
        name: 'executable-command',
        writeBundle({ dir }) {
          const command = resolve(dir!, 'cli.cjs')
          writeFileSync(command, commandHeader(process.platform) + readFileSync(command, 'utf8'))
          // "npm link" does this once, and each later build would undo it.
          chmodSync(command, 0o755)
        },
      },
      {
        // Each run of the built program adds to the bytecode beside it. If that fails, it only starts more slowly.
        name: 'code-cache',
        closeBundle() {
          const env = { ...process.env, FAULTLINE_WRITE_CODE_CACHE: '1' }
          spawnSync(process.execPath, ['out/main/cli.cjs', 'inspect', ...TYPICAL_DUMPS], { env })
          spawnSync(process.execPath, ['out/main/cli.cjs', 'audit', '--jobs', '1', ...TYPICAL_CODE], { env })
        },
      },
    ],
    // ws would try to load two native add-ons that it does not need.
    define: { 'process.env.WS_NO_BUFFER_UTIL': 'true', 'process.env.WS_NO_UTF_8_VALIDATE': 'true' },
    build: { target: 'node18', license, rolldownOptions: { input: programs, output, checks } },
  },
  preload: {
    build: { target: 'node18', rolldownOptions: { input: { index: 'src-main/electron/preload.ts' }, output } },
  },
  renderer: {
    root: 'src-renderer',
    plugins: [react(), notices()],
    build: {
      target: 'chrome114',
      minify: true,
      license,
      chunkSizeWarningLimit: 5000,
      rolldownOptions: { input: resolve('src-renderer/index.html'), checks },
    },
  },
})
