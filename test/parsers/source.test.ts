import { describe, expect, it } from 'vitest'
import { tritonNames } from '../../analysis/machine/dump/arguments/triton-names'
import { kernelParameters, structFields } from '../../parsers/source/cuda'
import { runtimeParameters } from '../../parsers/source/triton'

const lines = (text) => text.split('\n')

describe("a CUDA kernel's parameters", () => {
  const SOURCE = lines(`__global__ void other(int unused) {}
template <class T>
__global__ void __launch_bounds__(256, 2)
scale(const T *__restrict__ in,  // a, b
      Pair<int, long> /* , */ pair, unsigned int, float factor = 1.f) {
  body();
}`)

  it('are read across lines, comments and templates', () => {
    expect(kernelParameters(SOURCE, 'scale', 6)).toMatchObject([
      { name: 'in', type: 'T*' },
      { name: 'pair' },
      { name: null },
      { name: 'factor', type: 'float' },
    ])
  })

  it('are not taken from another kernel, or from a list that the preprocessor decides', () => {
    expect(kernelParameters(SOURCE, 'other', 6)).toBeNull()
    expect(kernelParameters(lines('__global__ void f(int a\n#if B\n, int b\n#endif\n) {}'), 'f', 1)).toBeNull()
  })

  it('have fields only if those add up to the size', () => {
    const source = lines('struct In { char tag; const float *a, *b; };\nstruct Out { short n[2]; In in; };')
    expect(structFields(source, 'Out', 32).map(({ name, byte }) => `${name}@${byte}`)).toEqual([
      '.n[0]@0',
      '.n[1]@2',
      '.in.tag@8',
      '.in.a@16',
      '.in.b@24',
    ])
    expect(structFields(source, 'Out', 40)).toBeNull()
    expect(structFields(lines('struct Bits { int a : 3; int b; };'), 'Bits', 8)).toBeNull()
  })

  it('have fields between member functions, unless one is virtual', () => {
    const namesIn = (members, size) =>
      structFields(lines(`struct View { ${members} };`), 'View', size)?.map(({ name }) => name)
    const methods = `float *data; View(float *p) : data(p) {} int rows;
      __device__ float &at(int row) const { if (row < 0) { row = 0; } return data[row]; }
      __host__ int size() const; int columns;`
    expect(namesIn(methods, 16)).toEqual(['.data', '.rows', '.columns'])
    expect(namesIn('virtual int size() { return 0; } int rows;', 4)).toBeUndefined()
    expect(namesIn('int rows; float (*reduce)(float);', 4)).toBeUndefined()
    for (const hidden of ['MORE(int);', 'MORE(int) __device__ int size() {}', 'char pad[8 - sizeof(int)] = {};'])
      expect(namesIn(`int rows; ${hidden}`, 4)).toBeUndefined()
  })
})

describe("a Triton kernel's parameters", () => {
  const given = (...values) => values.map((value) => ({ size: 8, value }))

  it('leave out the constants', () => {
    const source = lines(
      '@triton.jit\ndef add(x,  # first, (\n        n: tl.int32, BLOCK: tl.constexpr = 4):\n    pass',
    )
    expect(runtimeParameters(source, 'add', 1)).toEqual(['x', 'n'])
    expect(runtimeParameters(source, 'sub', 4)).toBeNull()
  })

  it('are not named where nothing tells which one was compiled away', () => {
    const parameters = given('0x7f00', '0x10', '0x0', '0x0')
    expect(tritonNames(['x', 'n'], parameters, null, () => '')).toEqual(['x', 'n', null, null])
    expect(tritonNames(['x', 'stride', 'n'], parameters, null, () => '')).toEqual([null, null, null, null])
  })
})
