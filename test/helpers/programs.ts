import { it } from 'vitest'
import { findProgram } from '../../src-main/nvdisasm/locate'

export const programPath = (name) => process.env[`FAULTLINE_${name.toUpperCase()}`] || findProgram(name)

/**
 * `it`, for a test that needs programs that may be missing. Without one it skips and says so,
 * unless FAULTLINE_REQUIRE_PROGRAMS is set, as in CI: then it fails.
 */
export function itWith(...names) {
  const missing = names.filter((name) => !programPath(name))
  return (title, body) =>
    it(title, (context) => {
      if (missing.length === 0) return body(context)
      const reason = `needs ${missing.join(' and ')}, which could not be found`
      if (process.env.FAULTLINE_REQUIRE_PROGRAMS) throw new Error(reason)
      console.warn(`Skipped "${title}": ${reason}`)
      context.skip(reason)
    })
}
