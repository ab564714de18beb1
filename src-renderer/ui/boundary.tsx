import { Component, type ReactNode } from 'react'
import { Empty } from './parts'

/** Keeps a bug in one panel from blanking the window. */
export class Boundary extends Component<{ children: ReactNode }, { error: Error | null }> {
  override state: { error: Error | null } = { error: null }

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error }
  }

  override render(): ReactNode {
    if (!this.state.error) return this.props.children
    return (
      <Empty>
        <p role="alert">This panel met a bug in Faultline: {this.state.error.message}</p>
        <button className="button" onClick={() => this.setState({ error: null })}>
          Try again
        </button>
      </Empty>
    )
  }
}
