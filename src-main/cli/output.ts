import { existsSync, realpathSync, statSync, writeFileSync } from 'node:fs'
import { InputError } from '../../parsers/errors'
import { renderJson } from '../../reports/json'
import { COLOURS, NO_COLOURS, type Palette } from '../../reports/text/palette'
import { describeSystemError } from '../files/system-error'
import { writeAtomically } from '../files/write-atomically'
import { type Invocation, oneOf, type OptionSpec } from './command'

const FORMATS = ['text', 'json'] as const

export const OUTPUT_OPTIONS: Record<string, OptionSpec> = {
  format: { value: 'FORMAT', help: 'text (the default) or json' },
  output: { value: 'FILE', short: 'o', help: 'Write the result there' },
}

function fileIdentity(path: string): string | null {
  try {
    const stats = statSync(path)
    return stats.isFile() ? `${stats.dev}:${stats.ino}` : null
  } catch {
    return null
  }
}

export interface Destination {
  palette: Palette
  write(text: string): void
}

export function prepareDestination(invocation: Invocation): Destination {
  const path = invocation.text('output') ?? '-'
  const existing = path === '-' ? null : fileIdentity(path)
  if (existing && invocation.operands.some((input) => fileIdentity(input) === existing))
    throw new InputError('unreadable', `${path}: it is an input, and would be overwritten; give -o another name`)

  const isColoured = path === '-' && process.stdout.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb'
  return {
    palette: isColoured ? COLOURS : NO_COLOURS,
    write(text) {
      try {
        if (path === '-') process.stdout.write(text)
        // A pipe or a device cannot be replaced, and a file should keep its old contents if the disk fills.
        else if (existing) writeAtomically(realpathSync(path), text)
        else if (existsSync(path)) writeFileSync(path, text)
        else writeAtomically(path, text)
      } catch (error) {
        throw describeSystemError(error, 'cannot be written', 'give -o another place').about(path)
      }
    },
  }
}

/** Checks the output options before the work starts, and returns the function that writes its result. */
export function prepareOutput<T>(
  invocation: Invocation,
  renderText: (result: T, palette: Palette) => string,
): (result: T) => void {
  const format = oneOf(invocation, 'format', FORMATS, 'text')
  const destination = prepareDestination(invocation)
  return (result) => destination.write(format === 'json' ? renderJson(result) : renderText(result, destination.palette))
}
