// Lets `npm start`, `npm test` and `npm pack` work on a fresh clone. Plain JavaScript, since it runs before anything is
// installed.
import { spawnSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'

const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'))

function isInstalled([name, version]) {
  const manifest = `node_modules/${name}/package.json`
  return existsSync(manifest) && readJson(manifest).version === version
}

if (!Object.entries(readJson('package.json').devDependencies).every(isInstalled)) {
  const npm = process.env.npm_execpath
  // Scripts are skipped because the caller builds next, so `prepare` would only build twice.
  const options = ['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error']
  // Under `npm install --global` or `npm pack --dry-run`, this install would inherit those settings unless they are
  // reset.
  const here = ['--global=false', '--location=project', '--prefix=.', '--dry-run=false']
  const { status } = spawnSync(process.execPath, [npm, ...options, ...here], { stdio: 'inherit' })
  process.exit(status ?? 1)
}
