import { defineConfig } from 'electron-vite'

// CommonJS, because older Electron runtimes open no window from an ES module.
const output = { format: 'cjs', entryFileNames: '[name].cjs', chunkFileNames: 'chunks/[name]-[hash].cjs' } as const

export default defineConfig({
  main: {
    assetsInclude: ['**/*.wasm'],
    build: {
      target: 'node18',
      rolldownOptions: { input: { cli: 'src-main/cli/main.ts', worker: 'src-main/engine/worker.ts' }, output },
    },
  },
})
