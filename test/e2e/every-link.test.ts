import { readdirSync, readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { expect } from 'vitest'
import { inspect } from '../../analysis/tasks/inspect/inspect'
import { inChunks } from '../../parsers/lazy'
import { fixturePath } from '../helpers/fixtures'
import { workspaceOf } from '../helpers/workspace'
import { drop, inWindow } from './window'

const FILES = ['.', '../../examples'].flatMap((root) =>
  readdirSync(fixturePath(root), { recursive: true }).map((name) => join(root, name)),
)
/** Too little is left of this dump for a verdict. */
const REFUSED = join('damaged', 'no-code.nvcudmp.xz')
/** Each dump is opened with its record, if it has one, and each record is opened alone too. */
const CRASHES = FILES.filter((name) => /\.(nvcudmp|flrec)\.xz$/.test(name) && name !== REFUSED).map((first) => [
  first,
  ...FILES.filter((name) => name !== first && name === first.replace('.nvcudmp', '.flrec')),
])
/** This dump is opened beside each crash. One of its threads is chosen before each link is followed. */
const OTHER = 'patterns/lock-hang.nvcudmp.xz'
const CRASHES_PER_PAGE = 8

// A link is found by its title and its place among its like. What it `shows` is a list of selectors, each with a pattern
// for the text that it must then have.

const section = (title) => `section[aria-label="${title}"]`
const literally = (text) => text.replace(/[^\w ]/g, '\\$&')

const showsThread = (holder) =>
  holder?.warpId && holder.thread
    ? [
        [
          section('Lanes'),
          `${literally(`block (${holder.block.join()})`)}.*${literally(`thread (${holder.thread.join()})`)}`,
        ],
      ]
    : []

const showsOffset = (offset) => [
  ['[role=tab][aria-selected=true]', '^Code$'],
  [`${section('Instruction')} header`, offset.slice(2).padStart(4, '0')],
]

function shownByEvidence(evidence, { faults: [fault], waits, findings }) {
  const wait = waits[evidence.index]
  switch (evidence.kind) {
    case 'lane':
      return [
        ['.lane[aria-checked=true]', `^${evidence.lane}$`],
        ...(fault?.warpId === evidence.warpId && fault.lane === evidence.lane ? showsThread(fault) : []),
      ]
    case 'wait':
      return [...showsThread(wait.sample), ...showsOffset(wait.waitingOnOffset ?? wait.offset)]
    case 'argument': {
      const { text, fields } = fault.arguments[evidence.index]
      return [...showsThread(fault), ['.argument[aria-current=true]', literally(fields[0]?.text ?? text)]]
    }
    default:
      return [...showsThread(fault), ...showsOffset(evidence.offset ?? findings[evidence.index].offsets[0])]
  }
}

/**
 * Runs in the page, since a round trip for each of some thousand clicks would take many minutes. It gives the links
 * that did not show what they should, and how many it followed.
 */
async function followLinks({ first, evidence, thread, isGlobal }) {
  const all = (selector) => [...document.querySelectorAll(selector)]
  const textOf = (selector) =>
    all(selector)
      .map((each) => each.value || each.textContent)
      .join('\n')
  async function until(shows) {
    const lacking = () => shows.find(([selector, pattern]) => !new RegExp(pattern, 's').test(textOf(selector)))
    const isIdle = () => all('[data-busy=true]').length === 0
    // A link that has gone wrong is given up on once the engine has been idle for many turns.
    for (let idle = 0; idle < 500; idle = isIdle() ? idle + 1 : 0) {
      await new Promise((resolve) => setTimeout(resolve))
      if (!lacking() && isIdle()) return
    }
    const [selector, pattern] = lacking()
    throw new Error(`${selector} has "${textOf(selector).slice(0, 400)}", not ${pattern}`)
  }
  /** A copy to shared memory leaves the value in no register, and a cell that the dump lacks has no value to check. */
  function shownByTerm() {
    const value = / = (\S+)/.exec(textOf('[aria-label="The chosen term"] > code'))?.[1].replaceAll(',', '') ?? 'unknown'
    const numbers = [
      ...(/^-?(\d+|0x\w+)$/.test(value) ? [64, 32].map((width) => BigInt.asUintN(width, BigInt(value))) : []),
      new Uint32Array(Float32Array.of(Number(value)).buffer)[0],
    ]
    const bits = value === 'unknown' ? '.*' : `(${numbers.map((number) => number.toString(16)).join('|')})`
    // The value can be either half of a pair of registers.
    const inRegisters = `(\\w{1,8}(?=\\w{8}(der|rec|sus))0*)?${bits}(\\w{8})?`
    return {
      instruction: (link) => [
        ['[role=tab][aria-selected=true]', '^Code$'],
        ['section[aria-label=Instruction] header', /at (\w+)/.exec(link.textContent)[1]],
        // The status bar says so if the thread that loaded the value cannot be shown.
        [
          'section[aria-label=Instruction], .status-bar',
          value === 'unknown' ? '.' : `LDGSTS|That thread has exited|← 0x${inRegisters}(der|rec|sus)`,
        ],
      ],
      cell: [['[role=tabpanel] :is(td[aria-current=true], .empty, .notice)', `(^|\\n)0*${bits}($|\\n)|Not captured`]],
    }
  }
  async function goElsewhere() {
    all('[role=tab]')
      .find((tab) => tab.textContent === 'Threads')
      .click()
    await until([['.gpu', '.']])
    for (const part of ['.sm', '.warps button']) {
      ;[...all('.gpu').at(-1).querySelectorAll(part)].at(-1).click()
      await until([['.gpu .warps', '.']])
    }
    all('button.lane').at(-1).click()
    await until([['section[aria-label=Instruction] header', 'in lane 31']])
  }

  await until([
    ['.inputs', `^${first}`],
    ['.verdict h1:not(.dim)', '.'],
    ['.instruction-text, [role=tabpanel]', '.'],
  ])
  const titled = (title) => all(`.verdict button[title="${title}"]`)
  const inTerm = (text) => all('[aria-label="The chosen term"] button').filter((each) => text.test(each.textContent))
  if (titled('Show the evidence').length !== evidence.length) return { followed: 0, wrong: ['Some links are missing'] }
  // A generic address in the window of shared or local memory is shown as its offset there.
  const addressIn = ({ textContent: text }) =>
    `^(${text}|${isGlobal ? text : `0x${BigInt.asUintN(32, BigInt(text)).toString(16)}`})$`
  const term = shownByTerm()
  const links = [
    ...titled('Show the evidence').map((link, nth) => [link, evidence[nth]]),
    ...titled('Show it in Memory')
      .filter(({ textContent }) => textContent.startsWith('0x'))
      .map((link) => [link, [['input[aria-label=Address]', addressIn(link)], ...thread]]),
    ...inTerm(/^(loaded|read) at/).map((link) => [link, term.instruction(link)]),
    ...inTerm(/^its cell/).map((link) => [link, term.cell]),
  ]
  const wrong = []
  for (const [link, shows] of links) {
    await goElsewhere()
      .then(() => link.click())
      .then(() => until(shows))
      .catch(({ message }) => wrong.push(`${first}, "${link.textContent}": ${message}`))
  }
  return { followed: links.length, wrong }
}

for (const crashes of inChunks(CRASHES, CRASHES_PER_PAGE))
  inWindow(`follows each link from another thread, on ${crashes[0][0]} to ${crashes.at(-1)[0]}`, [], async (page) => {
    // Drawing the map and the editors would take most of the time, and no link is checked in them.
    await page.addStyleTag({ content: '.gpu, .editor, .navigator { display: none }' })
    const results = []
    for (const names of crashes) {
      const files = Object.fromEntries(names.map((name) => [basename(name), readFileSync(fixturePath(name))]))
      await drop(page, /^(Drop to open|Open in place of the inputs)/, {
        ...files,
        'other.xz': readFileSync(fixturePath(OTHER)),
      })
      const report = await inspect(await workspaceOf([...names, OTHER]), {})
      const [fault] = report.faults
      results.push(
        await page.evaluate(followLinks, {
          first: basename(names[0]),
          evidence: report.verdict.claims
            .flatMap((claim) => claim.evidence)
            .map((each) => shownByEvidence(each, report)),
          thread: showsThread(fault),
          isGlobal: fault?.access?.space === 'global',
        }),
      )
    }
    expect(results.flatMap(({ wrong }) => wrong)).toEqual([])
    expect(results.some(({ followed }) => followed > 0)).toBe(true)
  })
