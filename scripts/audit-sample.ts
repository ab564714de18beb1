// Runs the checks on code that is believed healthy, lists what they find, and says how often each rule fires.
import { checkFunction } from '../analysis/checks/run-checks'
import { remember } from '../parsers/lazy'
import { placeOf, sampleFromCommandLine } from './sass-sample/sample'

const total = { functions: 0, instructions: 0, unknownInstructions: 0 }
const functionsByRule = new Map<string, { functions: number }>()
let errors = 0

for (const { name, functions } of sampleFromCommandLine())
  functions.forEach((fn, position) => {
    const { findings, coverage } = checkFunction(fn, { place: () => placeOf(fn, name), ptx: [] })
    total.functions++
    total.instructions += coverage.instructions
    total.unknownInstructions += coverage.unknownInstructions
    for (const { rule, severity, message } of findings) {
      console.log(`${severity} ${rule} ${name} #${position}: ${message}`)
      if (severity === 'error') errors++
    }
    for (const rule of new Set(findings.map((finding) => finding.rule)))
      remember(functionsByRule, rule, () => ({ functions: 0 })).functions++
  })

console.log(`${total.functions} functions, ${total.instructions} instructions, ${total.unknownInstructions} unknown`)
for (const [rule, { functions }] of functionsByRule)
  console.log(`${rule}: ${functions} functions, 1 in ${Math.round(total.functions / functions)}`)
process.exitCode = errors === 0 && total.unknownInstructions === 0 ? 0 : 1
