import { describe, expect, it } from 'vitest'
import { readInput } from '../../analysis/workspace/inputs/read-input'
import { memorySource } from '../../parsers/bytes/byte-source'
import { fixtureText } from '../helpers/fixtures'

const listingOf = (text) => readInput('listing', memorySource(Buffer.from(text))).listing
const paste = (name) => fixtureText(`pastes/${name}`)
/** Labels and numbers name a branch's target differently. */
const shape = ({ instructions }) =>
  instructions
    .filter(({ opcode }) => opcode !== 'NOP')
    .map(({ offset, text, opcode, targets }) => [offset, targets ? [opcode, targets] : text])

const [reference] = listingOf(paste('sass-01-cuobjdump.txt'))
const rows = (format) => reference.instructions.map(format).join('\n')
const loaded = (offset) => (0x7c5512a41b00 + offset).toString(16)
const relocated = ({ text }) => text.replace(/^BRA 0x1e0/, `BRA 0x${loaded(0x1e0)}`)

describe('every dialect gives the same whole function', () => {
  it.each([
    ['nvdisasm', paste('sass-02-nvdisasm-full.txt')],
    ['life ranges', paste('sass-03-nvdisasm-life-ranges.txt')],
    ['Triton', paste('sass-05-triton-asm.txt')],
    ['CuAssembler', paste('sass-06-cuassembler-crlf.txt')],
    ['Nsight Compute CSV', paste('sass-07-ncu-csv.csv')],
    [
      'CSV with metrics',
      `#;Address;Source;Samples\n${rows((each, at) => `${at};0x${loaded(each.offset)};"  ${relocated(each)}";"1,024"`)}`,
    ],
    [
      'copied rows',
      rows((each, at) => `${at + 1}\t0000${loaded(each.offset).replace(/.{8}$/, ' $&')}\t   ${relocated(each)}\t12\t0`),
    ],
    ['columns in another order', rows((each) => `"${relocated(each)}",,7,0x${loaded(each.offset)}`)],
    [
      'CSV with Source first, quoted only for commas',
      `Source,Address,Samples\n${rows((each) => `${relocated(each).replace(/.*,.*/, '"$&"')},0x${loaded(each.offset)},3`)}`,
    ],
    [
      'CSV with Source first and no quotes',
      `#,Source,Address\n${rows((each, at) => `${at},${relocated(each)},0x${loaded(each.offset)}`)}`,
    ],
    ['console table', rows((each) => `0x${loaded(each.offset)} ${relocated(each).padEnd(60)} 12    0`)],
    [
      'Compiler Explorer',
      `stage(int*):\n${rows(({ text }) => ` ${text} `.replace(/ BRA 0x1e0/, '.L_x_0:\n BRA `(.L_x_0)'))}`,
    ],
  ])('%s', (_, text) => {
    const listing = listingOf(text)
    expect(listing).toMatchObject([{ complete: true, startIsKnown: true, localFunctions: [] }])
    expect(shape(listing[0])).toEqual(shape(reference))
  })

  it.each([
    ['gather', 'faults'],
    ['policy', 'policy'],
  ])("respells cuda-gdb's %s as cuobjdump does", (dump, program) => {
    const [shown, ...repeats] = listingOf(fixtureText(`dumps/${dump}.cuda-gdb.txt`))
    const built = listingOf(fixtureText(`code/${program}.sm_90.sass`)).find(({ name }) => name === shown.name)
    expect(repeats).toEqual([])
    expect(shape(shown)).toEqual(shape(built))
  })

  it("counts the lines of an sm_87 kernel from its barriers' reset", () => {
    const kernel = `ISETP.NE.U32.AND P0, PT, RZ, UR2, PT ;
      @P0 BRA 0x40 ;
      BMOV.32 B15, 0x0 ;
      UMOV UR2, 0x1 ;
      MOV R1, c[0x0][0x28] ;
      EXIT ;
      BRA 0x60 ;
      `
    const whole = { complete: true, instructions: { length: 7 } }
    expect(listingOf(kernel.repeat(2))).toMatchObject([whole, whole])
  })

  it.each(['LEPC R8', 'B2R.RESULT R5'])('reads on past a bare %s', (statement) => {
    const listing = listingOf(`MOV R1, c[0x0][0x28] ;\n${statement} ;\nEXIT ;\nBRA 0x30 ;`)
    expect(listing).toMatchObject([{ complete: true, instructions: { length: 4 } }])
  })

  it('takes an encoding with no text for an unknown instruction', () => {
    const [blanked] = listingOf(paste('sass-01-cuobjdump.txt').replace(/\/\*0020\*\/[^;]*;/, ''))
    expect(blanked).toMatchObject({ complete: true, code: reference.code })
    expect(blanked.instructions[2]).toMatchObject({ offset: 0x20, opcode: '???' })
  })

  it("follows the labels of Triton's own output", () => {
    const [{ complete, instructions }] = listingOf(fixtureText('code/attention.sm_90.triton-asm.sass'))
    expect(complete).toBe(true)
    expect(instructions.filter(({ opcode }) => opcode === 'BRA').map(({ targets }) => targets.length)).toEqual([
      1, 1, 1,
    ])
  })
})

describe('fragments', () => {
  it.each([
    ['sass-04-nvdisasm-relocated-inline.txt', [4]],
    ['sass-10-kepler.txt', [9]],
    ['sass-12-maxas.txt', [6]],
    ['sass-13-diff.txt', [1, 1]],
    ['sass-14-bare-fragment.md', [1]],
  ])('%s is never taken for whole', (name, lengths) => {
    const listing = listingOf(paste(name))
    expect(listing.map(({ instructions, complete }) => [instructions.length, complete])).toEqual(
      lengths.map((length) => [length, false]),
    )
  })

  it.each(['sass-01-cuobjdump.txt', 'sass-05-triton-asm.txt', 'sass-07-ncu-csv.csv'])(
    '%s with a line left out',
    (name) => {
      for (const omitted of [/.*LDC R1.*/, /.*UMOV UR5.*/])
        for (const mark of ['...', '// ...', '# snip', '/* 12 lines omitted */'])
          expect(listingOf(paste(name).replace(omitted, mark)).some(({ complete }) => complete)).toBe(false)
    },
  )

  it('keeps encodings, and leaves scheduling notes out', () => {
    const [{ arch, instructions, code }] = listingOf(paste('sass-09-sched-annotations.txt'))
    expect([arch, instructions[4].text, code.length]).toEqual([120, 'STG.E desc[UR6][R2.64], R5', 96])
  })
})

describe('listings that were passed on', () => {
  const cutAt = (width) => (text) => text.replace(new RegExp(`.{${width}}(?=.)`, 'g'), '$&\n')
  const brokenAt = (width) => (text) => text.replace(new RegExp(`^(?=.{${width + 1}})(.{8,${width}}) `, 'gm'), '$1\n')
  const essence = (text) => listingOf(text).map((fn) => [fn.name, fn.complete, shape(fn)])
  const lifeRanges = fixtureText('code/faults.sm_90.life-ranges.sass')

  it.each([
    ['cut at 80 columns', cutAt(80)],
    ['cut at 64 columns', cutAt(64)],
    ['broken at a space before column 72', brokenAt(72)],
    ['broken at a space before column 56', brokenAt(56)],
  ])('joins instructions that were %s', (_, wrap) => {
    for (const text of [fixtureText('code/policy.sm_90.sass'), fixtureText('dumps/policy.cuda-gdb.txt')])
      expect(essence(wrap(text))).toEqual(essence(text))
  })

  it.each(['# ', '// ', '+', 'out/kernel.txt:12:'])('finds labels behind "%s"', (prefix) =>
    expect(essence(lifeRanges.replace(/^/gm, prefix))).toEqual(essence(lifeRanges)),
  )

  it.each([
    ['sass-01-cuobjdump.txt', /(?<=S2R R1)1.*/],
    ['sass-05-triton-asm.txt', /(?<=S2R R1)1.*/],
    ['sass-07-ncu-csv.csv', /(?<=S2R R11,).*/],
  ])('does not take %s for whole once a line has lost its end', (name, end) =>
    expect(listingOf(paste(name).replace(end, '')).some(({ complete }) => complete)).toBe(false),
  )

  it.each(['UR291', 'UP9', 'R4x'])('takes an instruction with the register %s for unknown', (name) => {
    const [{ instructions }] = listingOf(
      fixtureText('code/policy.sm_90.sass').replace('USHF.R.U32 UR4, UR4,', `USHF.R.U32 ${name}, UR4,`),
    )
    expect(instructions.filter(({ opcode }) => opcode === '???').map(({ offset }) => offset)).toEqual([0xa0])
  })

  it("knows cuda-gdb's local function without its header, and does not take it for whole", () => {
    const text = fixtureText('dumps/nested.cuda-gdb.txt')
    const [headless] = listingOf(text.slice(text.indexOf('\n', text.indexOf('Dump of assembler'))))
    expect(headless.complete).toBe(false)
    expect(shape(headless)).toEqual(shape(listingOf(text).at(-1)))
  })

  it('takes life ranges for whole where they leave out dead code, and only there', () => {
    const listing = (second) =>
      ['/*0000*/ LDC R1, c[0x0][0x28] ;', `/*0010*/ ${second} ;`, '.L_x_0:', '/*0030*/ BRA `(.L_x_0);']
        .map((line) => `${line} // | 1 :`)
        .join('\n')
    expect(listingOf(listing('EXIT'))[0].complete).toBe(true)
    expect(listingOf(listing('@P0 EXIT'))[0].complete).toBe(false)
  })
})
