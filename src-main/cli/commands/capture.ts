import { release } from 'node:os'
import { whyNoRequests } from '../../capture/dump-settings'
import { type Command, type Invocation, UsageError } from '../command'
import { CASE_OPTIONS, prepareReportOutput } from '../output'
import { engineSettings, NVDISASM_OPTION, SOURCE_ROOT_OPTION } from '../with-engine'

/** This is about the longest delay that `setTimeout` accepts. */
const MOST_SECONDS = 2_000_000

function hangAfterMs(invocation: Invocation): number | null {
  const text = invocation.text('hang-after')
  if (text === undefined) return null
  const obstacle = whyNoRequests(process.platform, release())
  if (obstacle) throw new UsageError(`--hang-after needs Linux itself: ${obstacle}`)
  const seconds = Number(text)
  if (!(seconds > 0 && seconds <= MOST_SECONDS))
    throw new UsageError(`--hang-after takes a number of seconds, not "${text}"`)
  return seconds * 1000
}

export const captureCommand: Command = {
  usage: '-- COMMAND…',
  summary: 'Run a program with GPU dumps switched on, then inspect what it left',
  options: {
    full: { help: 'Dump GPU memory even if over 1 GiB is in use, which takes as much disk' },
    blocking: { help: 'Make each launch wait for its kernel, so that the Python stack names the launch' },
    'no-record': { help: 'Do not load the recorder, which ties a fault to the lines of the program' },
    'hang-after': {
      value: 'SECONDS',
      help: 'Dump the job and end it, if it still runs by then; SIGUSR2 does so at once',
    },
    'dump-dir': { value: 'DIR', help: "Where to make this run's folder of dumps (default: here)" },
    ...CASE_OPTIONS,
    ...SOURCE_ROOT_OPTION,
    ...NVDISASM_OPTION,
  },
  async run(invocation) {
    if (!invocation.operands[0]) throw new UsageError('no command was given')
    // A mistake in the options should show before a long run, not after it.
    const finish = prepareReportOutput(invocation, { isNewCrash: true })
    engineSettings(invocation)
    const options = {
      full: invocation.flag('full'),
      blocking: invocation.flag('blocking'),
      hangAfterMs: hangAfterMs(invocation),
      outputToStderr: (invocation.text('format') ?? 'text') !== 'text' && (invocation.text('output') ?? '-') === '-',
    }
    // Loaded only here, to keep every other command's start short.
    return (await import('../run-capture')).runCapture(invocation, options, finish)
  },
}
