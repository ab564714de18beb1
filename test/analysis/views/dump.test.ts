import { expect, it } from 'vitest'
import { gpuMap, warpView } from '../../../analysis/views/gpu-map'
import { memoryPage } from '../../../analysis/views/memory'
import { wordText } from '../../../src-renderer/ui/numbers'
import { workspaceOf } from '../../helpers/workspace'

async function faultingWarp(name) {
  const workspace = await workspaceOf([`dumps/${name}.nvcudmp.xz`])
  const [device] = gpuMap(workspace)
  const faulted = device.sms
    .flatMap(({ blocks }) => blocks.flatMap(({ warps }) => warps))
    .filter(({ hasFaulted }) => hasFaulted)
  const read = (space, address = null) => memoryPage(workspace, { warpId: faulted[0].id, lane: 0, space, address })
  return { device, faulted, warp: warpView(workspace, faulted[0].id), read }
}

it('maps the GPU, and finds the faulting warp with its arguments', async () => {
  const { device, faulted, warp } = await faultingWarp('gather')
  expect(device.sms).toHaveLength(132)
  expect(faulted.map(({ position }) => device.positions[position].offset)).toEqual(['0x120'])
  expect(warp.block).toEqual([1, 0, 0])
  expect(warp.arguments.map(({ text }) => text).at(-1)).toBe('128')
})

it('reads captured memory, and leaves a gap for what was not', async () => {
  const { warp, read } = await faultingWarp('gather')
  const parameters = read('parameter')
  expect(parameters.address).toBe('0x210')
  expect(parameters.bytes.slice(24, 30)).toEqual([128, 0, 0, 0, null, null])

  const before = read('global', `0x${(BigInt(read('global').ranges[0].address) - 16n).toString(16)}`)
  expect(before.bytes.map((byte) => byte === null).lastIndexOf(true)).toBe(15)
  expect(before.absence).toMatch(/^Not captured: .* below its first range/)
  expect(read('global', warp.arguments[1].value).absence).toBeNull()
})

it('says how to capture memory that a light dump skipped', async () => {
  const { read } = await faultingWarp('gather-light')
  expect(read('global').absence).toContain('without skip_global_memory')
})

it('spells a word as hex, integer, float and halves', () => {
  expect(['hex', 'int', 'float', 'half'].map((format) => wordText(0xbf803c00, format))).toEqual([
    'bf803c00',
    '-1082115072',
    '-1.001831',
    '1, -1.875',
  ])
  expect([0x3dcccccd, 0x80000000, 0x7f800000, 0x7fc00000, 1].map((word) => wordText(word, 'float'))).toEqual([
    '0.1',
    '-0',
    'Infinity',
    'NaN',
    '1e-45',
  ])
  expect([0x7e00fc00, 0x7bff0001].map((word) => wordText(word, 'half'))).toEqual(['-Infinity, NaN', '5.9605e-8, 65504'])
})
