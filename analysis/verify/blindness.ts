import { unknownSource } from './evidence/unknown-source'
import { isExcused, type Obstacle, type Trial } from './trials'

/**
 * Detects that `verify` compared too little of a kernel. An output word is "blind" if the executor computed it from the
 * PTX, but could not compute it from the SASS. This class totals the blind and the matching words over all test
 * launches. Otherwise one trivial launch, such as one with a size of 0, would be enough for the verdict `same`.
 */
export class Blindness {
  private equal = 0
  private blind = 0
  /** The launch that had the most blind words. It is used to find out why they could not be computed. */
  private worst: Trial['compared']

  note({ compared, obstacle }: Trial): void {
    // Skip launches whose result the PTX leaves undefined, since the SASS has nothing to match there.
    if (!compared || (obstacle && (isExcused(obstacle) || obstacle.kind === 'split'))) return
    this.equal += compared.equal
    this.blind += compared.blind
    if (compared.blind > (this.worst?.blind ?? 0)) this.worst = compared
  }

  /** If more words were blind than matched, says why the executor could not compute them. Otherwise returns null. */
  obstacle(): Obstacle | null {
    if (!this.worst || this.blind <= this.equal) return null
    const { sass, blindStore } = this.worst
    if (sass.lostAt !== null) return { kind: 'lost', side: 'sass', index: sass.inexactAt ?? sass.lostAt }
    if (!sass.isWhole) return { kind: 'sassRunsOn' }
    const index = blindStore ? unknownSource(sass, blindStore) : sass.inexactAt
    return index === null ? { kind: 'blind' } : { kind: 'unknown', side: 'sass', index }
  }
}
