import { inspect } from '../../analysis/tasks/inspect/inspect'
import { workspaceOf } from '../helpers/workspace'

export const text = (bytes, name = 'pasted') => ({ name, bytes })

/** Each input is a fixture's name, or the result of `text`. */
export const inspectAll = async (inputs, options) => inspect(await workspaceOf(inputs), options)

export const inspectText = (bytes) => inspectAll([text(bytes)])
