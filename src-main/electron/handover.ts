import type { OpenRequest } from '../engine/session'
import type { EngineSettings } from '../engine/settings'

/** What the command line passes to the Electron process that it starts. */
export interface Handover {
  request: OpenRequest
  settings: EngineSettings
}

/**
 * This environment variable has the path of a JSON file with the `Handover`. The environment itself is too small for a
 * thousand input paths.
 */
export const HANDOVER_VARIABLE = 'FAULTLINE_HANDOVER'

/** The Electron process prints this once its page has loaded, so the command line knows that a window opened. */
export const WINDOW_IS_UP = 'faultline: the window is up'
