// npm runs this before it packs, links or installs from git, and after `npm ci`.
import { spawnSync } from 'node:child_process'
import { rmSync, writeFileSync } from 'node:fs'

function node(...args) {
  // Standard output is npm's: `npm pack --json` answers there.
  const { status } = spawnSync(process.execPath, args, { stdio: ['ignore', 2, 2] })
  if (status !== 0) process.exit(status ?? 1)
}

node('scripts/ensure-installed.mjs')
node(process.env.npm_execpath, 'run', '--silent', '--global=false', '--location=project', 'build')

rmSync('out/types', { recursive: true, force: true })
node('node_modules/typescript/bin/tsc', '-p', 'tsconfig.library.json')
// They describe a CommonJS bundle, and their imports have no extensions, which only CommonJS allows.
writeFileSync('out/types/package.json', '{ "type": "commonjs" }\n')
