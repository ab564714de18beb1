/** With the `?raw` suffix, the bundler imports a file as its text. */
declare module '*.py?raw' {
  const text: string
  export default text
}
