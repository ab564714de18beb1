/** Whoever starts the engine fixes these settings. A page cannot change them, so it cannot choose a program to run. */
export interface EngineSettings {
  /** The result of `locateNvdisasm`. */
  nvdisasm: string | null
}

export interface WorkerSettings extends EngineSettings {
  /** A private folder that outlives the worker, and that its host removes. */
  scratchFolder: string
  /** Holds the built-in decoder's tables. */
  tableFolder: string
}
