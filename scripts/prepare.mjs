// npm runs this before it packs, links or installs from git, and after `npm ci`.
import { execFileSync, spawnSync } from 'node:child_process'
import { existsSync, mkdirSync, realpathSync, rmSync, unlinkSync, writeFileSync } from 'node:fs'
import { join, sep } from 'node:path'

function node(...args) {
  // The child's output goes to standard error, because `npm pack --json` prints its result on standard output.
  const { status } = spawnSync(process.execPath, args, { stdio: ['ignore', 2, 2] })
  if (status !== 0) process.exit(status ?? 1)
}

/**
 * For `npm install --global git+…`, npm prepares a clone in its cache with an install that inherits --global. That puts
 * a link to the clone where the package is to go, so the package would be unpacked into the clone and removed with it.
 * The electron package is lost all the same, which --install-links avoids.
 */
function undoLinkToTemporaryClone() {
  const ask = (...args) =>
    execFileSync(process.execPath, [process.env.npm_execpath, ...args], { encoding: 'utf8' }).trim()
  const leadsHere = (path, isSame) => existsSync(path) && isSame(realpathSync('.'), realpathSync(path))
  if (!leadsHere(ask('config', 'get', 'cache'), (here, cache) => here.startsWith(cache + sep))) return
  const installed = join(ask('root', '--global'), 'gpu-faultline')
  if (!leadsHere(installed, (here, linked) => here === linked)) return
  unlinkSync(installed)
  mkdirSync(installed)
}

undoLinkToTemporaryClone()
node('scripts/ensure-installed.mjs')
node(process.env.npm_execpath, 'run', '--silent', '--global=false', '--location=project', 'build')

rmSync('out/types', { recursive: true, force: true })
node('node_modules/typescript/bin/tsc', '-p', 'tsconfig.library.json')
// The types describe a CommonJS bundle, and their imports have no extensions, which only CommonJS allows.
writeFileSync('out/types/package.json', '{ "type": "commonjs" }\n')
