import { readFileSync } from 'node:fs'
import { expect, it, vi } from 'vitest'
import { sourceOf } from '../../../analysis/verify/pairing'
import { workspaceOf } from '../../helpers/workspace'
import { miscompile } from './helpers'

it('reads each PTX file once, however many kernels find that it is not theirs', async () => {
  const other = '.version 8.4\n.target sm_90\n.address_size 64\n.visible .entry\nother() { ret; }\n'
  const bytes = readFileSync(miscompile('carry-in.sm_90.cubin'))
  const workspace = await workspaceOf([
    ...['a', 'b', 'c'].map((name) => ({ name: `${name}.cubin`, bytes })),
    ...['x', 'y'].map((name) => ({ name: `${name}.ptx`, bytes: other })),
  ])
  const readings = workspace.inputs.flatMap(({ ptx = [] }) => ptx.map((each) => vi.spyOn(each, 'text')))
  const kernels = workspace.catalog.modules.flatMap((module) => module.functions())
  expect(kernels.map((fn) => sourceOf(workspace, fn).reason)).toEqual(Array(3).fill('its PTX is not among the inputs'))
  expect(readings.map(({ mock }) => mock.calls.length)).toEqual([1, 1])
})
