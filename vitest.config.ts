import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    // The user's own notes must not show up in a test. One that saves notes sets a folder of its own.
    env: {
      FAULTLINE_OFFLINE: '1',
      NO_COLOR: '1',
      FAULTLINE_DATA_DIR: join(tmpdir(), `faultline-no-notes-${process.pid}`),
    },
    // Only a guard against hangs: speed is measured in bench/.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
})
