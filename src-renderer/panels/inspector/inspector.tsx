import type { ReactElement } from 'react'
import { useCode } from '../../state/code'
import { useFrame } from '../../state/frame'
import { faultOf, useSession } from '../../state/session'
import { threadOf, useThread } from '../../state/thread'
import { AboutThread } from '../../ui/addresses'
import { NotesSection } from '../notes/notes-section'
import { ArgumentsSection, CallStackSection, LaunchSection, TensorMapSection } from './fault-sections'
import { HostStackSection, HostStorySections } from './host-sections'
import { InstructionFindings, InstructionSection } from './instruction-section'
import { LanesSection } from './lanes-section'
import { RegistersSection, RunRegistersSection } from './registers-section'
import { RunSection } from './run-section'
import { SliceSection, TraceSection } from './trace-section'
import './inspector.css'

export function Inspector(): ReactElement {
  const listing = useCode((code) => code.listing)
  const fault = useSession(faultOf)
  const { warp, state, step } = useThread()
  // On the Verify tab, the keys for stepping belong to the witness.
  const isVerifyShown = useFrame(({ tab }) => tab === 'verify')
  const ownFault = fault?.warpId === warp?.id ? fault : null
  return (
    <aside className="scroll inspector" aria-label="The selection">
      {state && !isVerifyShown && <RunSection />}
      {fault && <HostStorySections fault={fault} />}
      {listing && <InstructionSection listing={listing} />}
      {step && <RunRegistersSection step={step} />}
      {listing && <TraceSection listing={listing} />}
      {listing && <NotesSection listing={listing} />}
      {warp && <LanesSection warp={warp} fault={ownFault} />}
      <CallStackSection fault={fault} />
      {warp && <ArgumentsSection given={warp.arguments} fault={ownFault} />}
      <AboutThread value={threadOf(fault)}>
        {fault?.tensorMap && <TensorMapSection map={fault.tensorMap} />}
      </AboutThread>
      {listing && <InstructionFindings listing={listing} />}
      {fault && fault.slice.length > 0 && <SliceSection fault={fault} />}
      {state && !step && <RegistersSection state={state} />}
      {fault && fault.hostFrames.length > 0 && <HostStackSection fault={fault} />}
      <AboutThread value={threadOf(fault)}>{fault && <LaunchSection fault={fault} />}</AboutThread>
    </aside>
  )
}
