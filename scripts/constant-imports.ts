const CHUNK_IMPORT = /^const (require_[\w$]+) = require\("\.[^"]+"\);$/gm

/**
 * Makes a built file read each name that it takes from another one once, into a constant. The bundler reads it through
 * a getter at every use, and V8 then cannot inline the call. No module here changes what it has exported.
 */
export function withConstantImports(code: string): string {
  let result = code
  for (const [statement, chunk] of code.matchAll(CHUNK_IMPORT)) {
    const names = new Set<string>()
    const use = new RegExp(`(?<![\\w$])${chunk!.replaceAll('$', '\\$')}\\.([\\w$]+)`, 'g')
    result = result.replace(use, (_, name: string) => (names.add(name), `${chunk}$${name}`))
    const constants = [...names].map((name) => ` const ${chunk}$${name} = ${chunk}.${name};`)
    result = result.replace(statement, () => statement + constants.join(''))
  }
  return result
}
