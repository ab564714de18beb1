import { join } from 'node:path'
import { runWithCodeCache } from './code-cache'

runWithCodeCache(join(__dirname, 'worker-program.cjs'), 'worker')
