import { inspect } from '../../analysis/tasks/inspect/inspect'
import { workspaceOf } from './workspace'

export const text = (bytes, name = 'pasted') => ({ name, bytes })

/** Each input is a fixture's name, or the result of `text`. */
export const inspectAll = async (inputs, options) => inspect(await workspaceOf(inputs), options)

export const inspectText = (bytes) => inspectAll([text(bytes)])

export const lines = (...all) => all.join('\n')
export const said = ({ claims }) => claims.map(({ text, confidence }) => `${text} [${confidence}]`).join('\n')
export const xid = (number, rest = '', gpu = '3b') => `[812.5] NVRM: Xid (PCI:0000:${gpu}:00): ${number}, ${rest}`
export const LAUNCH_FAILURE = 'RuntimeError: CUDA error: unspecified launch failure'
