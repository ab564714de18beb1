#!/usr/bin/env node
import { join } from 'node:path'
import { runWithCodeCache } from './code-cache'

runWithCodeCache(join(__dirname, 'cli-program.cjs'), 'cli')
