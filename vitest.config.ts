import { defineConfig } from 'vitest/config'

export default defineConfig({
  assetsInclude: ['**/*.wasm'],
  test: {
    include: ['test/**/*.test.ts'],
    env: { FAULTLINE_OFFLINE: '1', NO_COLOR: '1' },
    // Only a guard against hangs: speed is measured in bench/.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
})
