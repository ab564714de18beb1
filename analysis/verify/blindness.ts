import { unknownSource } from './evidence/unknown-source'
import { isExcused, type Obstacle, type Trial } from './trials'

/**
 * Weighs, over all the launches of a kernel, the words that were found equal against those that only the PTX's side
 * knows. Without this, one trivial launch that agrees, such as one with a size of 0, would vouch for the whole kernel.
 */
export class Blindness {
  private equal = 0
  private blind = 0
  /** The launch with the most blind words. */
  private worst: Trial['compared']

  note({ compared, obstacle }: Trial): void {
    // The PTX does not define the result of these launches, so there is nothing that the SASS should have matched.
    if (!compared || (obstacle && (isExcused(obstacle) || obstacle.kind === 'split'))) return
    this.equal += compared.equal
    this.blind += compared.blind
    if (compared.blind > (this.worst?.blind ?? 0)) this.worst = compared
  }

  /** Says what hid the SASS's results, or gives null if at least as many words were equal as were blind. */
  obstacle(): Obstacle | null {
    if (!this.worst || this.blind <= this.equal) return null
    const { sass, blindStore } = this.worst
    if (sass.lostAt !== null) return { kind: 'lost', side: 'sass', index: sass.inexactAt ?? sass.lostAt }
    if (!sass.isWhole) return { kind: 'sassRunsOn' }
    const index = blindStore ? unknownSource(sass, blindStore) : sass.inexactAt
    return index === null ? { kind: 'blind' } : { kind: 'unknown', side: 'sass', index }
  }
}
