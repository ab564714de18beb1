import type { Report } from '../../analysis/model/report'
import { mergeVerified } from '../../analysis/model/verified'
import { ask, watchInputs } from '../engine/ask'
import { goTo, useCode } from './code'
import { adoptReport, checkEverything, findingKey, useFindings } from './findings'
import { showTab, useFrame } from './frame'
import { indexFunctions } from './functions'
import { showFault, showFinding, showWait } from './navigation'
import { showStep } from './run'
import { useSession } from './session'
import { useSharing } from './sharing'
import { chooseThread, useThread } from './thread'
import { useVerifying, verifyKernels } from './verifying'
import { useViews } from './views'
import { awaitWorkplace, carriedOver, faultKey, isSameCrash, markLanding, type Workplace } from './workplace'

/** Goes to what the verdict is about. */
async function showAnswer({ verdict, faults, waits, findings }: Report, { fault, tab }: Workplace): Promise<void> {
  // Of the threads in a spin loop, only some may do the polling, and the first claim cites one of those.
  const evidence = verdict.claims[0]?.evidence ?? []
  const cited = waits[evidence.find((each) => each.kind === 'wait')?.index ?? -1]
  const wait = cited?.state === 'spinning' ? cited : (waits.find(({ state }) => state === 'spinning') ?? waits[0])
  const lane = wait === cited ? evidence.find((each) => each.kind === 'lane') : undefined
  const faultIndex = Math.max(0, faults.map(faultKey).indexOf(fault ?? ''))
  const [crash, finding] = [faults[faultIndex], findings.find(({ severity }) => severity === 'error') ?? findings[0]]
  // The tab is selected before the code is loaded, so that it does not override a tab that the user picks meanwhile.
  if (tab === null) {
    const functionId = crash
      ? crash.offset
        ? crash.functionId
        : crash.currentFunctionId
      : (wait ?? finding)?.functionId
    if (!crash && wait?.sample?.warpId) showTab('threads')
    else if (functionId) showTab('code')
    markLanding('tab')
  }
  if (crash) await showFault(faultIndex, true)
  else if (wait) await showWait(wait, true, lane)
  else if (finding) await showFinding(finding, true)
}

async function goBackTo({ code, frame, thread, memory, step, cited, past, finding }: Workplace): Promise<void> {
  if (thread) await chooseThread(thread.warpId, thread.lane)
  if (step !== null) await showStep(step, true)
  // In a file that was rebuilt, a function is known only by its name.
  const functionId =
    code && (code.functionId || (code.name && (await ask('functionNamed', code.input, code.name, code.arch))))
  if (functionId) await goTo(functionId, code.functionId ? code.index : 0, { keepsTab: true })
  useCode.setState({ past, frame })
  useThread.setState({ memory })
  if (cited) useFrame.setState({ cited })
  const shown = useCode.getState().listing?.functionId
  const selected = useFindings.getState().findings.find((each) => findingKey(each) === `${shown}${finding}`)
  if (selected) useFindings.setState({ selected })
}

/**
 * Makes the report of the open inputs. It then restores the user's earlier position, or else shows what the verdict is
 * about.
 */
export async function explain(earlier: Workplace): Promise<void> {
  const isCurrent = watchInputs()
  awaitWorkplace(earlier)
  const layout = await ask('layout')
  const workplace = carriedOver(earlier, layout)
  const { subject, choices, checked, verified, tab, views, sharing } = workplace
  const idsOf = (all: { functionId: string }[]): string[] => all.map(({ functionId }) => functionId)
  const reportId = {
    task: 'inspect',
    options: { choose: idsOf(choices) },
    checked: checked === 'all' ? [] : idsOf(checked),
  } as const
  const report = await ask('report', reportId)
  if (subject && isCurrent() && isSameCrash(earlier, (await ask('openCase')).subject, report, layout))
    await ask('continueNotes', subject)
  if (!isCurrent()) return
  useViews.setState(views)
  useSharing.setState(sharing)
  useFrame.setState({ tab })
  useSession.setState({ layout })
  useVerifying.setState({ rows: mergeVerified(report, []) })
  adoptReport(report, reportId)
  await showAnswer(report, workplace)
  if (!isCurrent()) return
  markLanding('code', 'thread')
  await goBackTo(workplace)
  if (!isCurrent()) return
  awaitWorkplace(null)
  void indexFunctions(async (first) => {
    if (useCode.getState().listing) return
    await goTo(first.id, 0, { keepsTab: true })
    markLanding('code')
  })
  void verifyKernels(idsOf(verified))
  if (checked === 'all') void checkEverything()
}
