import { type ReactElement, useEffect, useState } from 'react'
import icon from '../../icon.svg'
import { baseName, counted } from '../../../analysis/model/format'
import { CommandButton } from '../../commands/command-button'
import { useActivity } from '../../engine/ask'
import { useCode } from '../../state/code'
import { useFrame } from '../../state/frame'
import { useSession } from '../../state/session'
import { useTriage } from '../../state/triage'
import { progressOf, useVerifying } from '../../state/verifying'

/** Progress is shown only for work that takes longer than this. */
const QUIET_MS = 300

export function TitleBar(): ReactElement {
  const { report, request } = useSession()
  const hasTriage = useTriage((triage) => triage.report !== null)
  const showsTriage = useFrame((frame) => frame.showsTriage)
  const { gpu, arch, driver, cuda, ptxas, time } = (!showsTriage && report?.environment) || {}
  const facts = [
    gpu,
    arch,
    driver && `driver ${driver}`,
    cuda && `CUDA ${cuda}`,
    ptxas && `ptxas ${ptxas}`,
    time?.replace(/T([\d:]+)(\.\d+)?Z$/, ' $1 UTC'),
  ]
  return (
    <header className="toolbar title-bar">
      <img src={icon} alt="" width={16} height={16} />
      <b>Faultline</b>
      <span className="dim clip grow">{facts.filter(Boolean).join('  ·  ')}</span>
      <span>
        {hasTriage && <CommandButton id="show-triage" label="Triage" quiet pressed={showsTriage} />}
        <CommandButton id="open" label="Open…" quiet />
        {request.files.length > 0 && <CommandButton id="close" label="Close" quiet />}
        <CommandButton id="theme" label="Theme" quiet />
      </span>
      <CommandButton id="palette" label="Commands" />
    </header>
  )
}

export function Activity(): ReactElement | null {
  const ofEngine = useActivity((activity) => activity.progress)
  const progress = progressOf(useVerifying()) ?? ofEngine
  const [isSlow, setSlow] = useState(false)
  useEffect(() => {
    const timer = setTimeout(() => setSlow(true), QUIET_MS)
    return () => clearTimeout(timer)
  }, [])
  if (!isSlow) return null
  const share = progress?.total && progress.done !== null ? progress.done / progress.total : undefined
  return (
    <span className="activity">
      <span className="clip">{progress?.task ?? 'Working'}</span>
      <progress aria-label={progress?.task ?? 'Working'} value={share} />
      <CommandButton id="cancel" label="Cancel" quiet />
    </span>
  )
}

export function StatusBar(): ReactElement {
  const isVerifying = useVerifying(({ waiting }) => waiting.length > 0)
  const isBusy = useActivity(({ pending }) => pending > 0) || isVerifying
  const remark = useFrame((frame) => frame.remark)
  const listing = useCode((code) => code.listing)
  const isTriage = useFrame((frame) => frame.showsTriage)
  const facts = isTriage
    ? []
    : listing && [
        counted(listing.offsets.length, 'instruction'),
        listing.arch,
        listing.textFrom && `text from ${baseName(listing.textFrom)}`,
      ]
  return (
    <footer className="toolbar status-bar" data-busy={isBusy}>
      <span className="dim">{facts?.filter(Boolean).join('  ·  ')}</span>
      <span className="clip grow" role="status">
        {remark}
      </span>
      {isBusy && <Activity />}
    </footer>
  )
}
