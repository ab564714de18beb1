// Lets `npm start` and `npm test` work on a fresh clone. Plain JavaScript, since it runs before anything is installed.
import { spawnSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'

const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'))

function isInstalled([name, version]) {
  const manifest = `node_modules/${name}/package.json`
  return existsSync(manifest) && readJson(manifest).version === version
}

if (!Object.entries(readJson('package.json').devDependencies).every(isInstalled)) {
  const npm = process.env.npm_execpath
  const options = ['ci', '--include=dev', '--no-audit', '--no-fund', '--loglevel=error']
  const { status } = spawnSync(process.execPath, [npm, ...options], { stdio: 'inherit' })
  process.exit(status ?? 1)
}
