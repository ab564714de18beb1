import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { notices } from '../../scripts/notices'
import { platformTag } from '../../scripts/wheel/runtime'
import { ROOT } from '../helpers/cli'

describe("the wheel's platform tag", () => {
  it.each([
    [['libc.so.6', 'GLIBC_2.2.5', 'GLIBC_2.28', 'GLIBCXX_3.4.21'], 'x64', 'manylinux_2_28_x86_64'],
    [['GLIBC_2.36', 'GLIBC_2.4'], 'arm64', 'manylinux_2_36_aarch64'],
    [['GLIBC_2.17', 'GLIBCXX_3.4.29'], 'x64', 'manylinux_2_34_x86_64'],
  ])('follows what Node needs: %s', (names, arch, tag) => {
    expect(platformTag(names, arch)).toBe(tag)
  })

  it('is refused for a Node that needs other libraries', () => {
    expect(() => platformTag(['libnode.so.108', 'GLIBC_2.34'], 'x64')).toThrow('libnode.so.108')
  })
})

describe('notices', () => {
  it('ship with the build', () => {
    const names = ['main', 'renderer'].flatMap((part) => readdirSync(join(ROOT, 'out', part, 'licences')))
    expect(names).toEqual(
      expect.arrayContaining(['capstone.txt', 'llvm.txt', 'codicons.txt', 'dompurify.txt', 'monaco-editor.txt']),
    )
  })

  it('fail the build for a font that has none', () => {
    const context = {
      error(message) {
        throw new Error(message)
      },
    }
    expect(() => notices().generateBundle.call(context, {}, { 'assets/new.woff2': { type: 'asset' } })).toThrow(
      'new.woff2',
    )
  })
})
