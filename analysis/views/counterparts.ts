import { remember } from '../../parsers/lazy'
import type { FunctionId } from '../model/claims'
import type { FunctionPlace } from '../model/findings'
import { counterpartsOf, isSameBuild, pairByName } from '../tasks/diff/diff-inputs'
import type { CodeFunction, CodeModule } from '../workspace/code/catalog'
import { codeHash, type Sha256 } from '../workspace/code/listing-match'
import { passingFunctions } from '../workspace/code/names'
import type { Workspace } from '../workspace/workspace'

const MOST_LISTED = 200

export interface Counterpart extends FunctionPlace {
  hasSameCode: boolean
}

/** The functions that two builds share by name. */
export interface InputComparison {
  /** The first `MOST_LISTED` functions whose machine code differs, each described as it is in the bad input. */
  differing: (FunctionPlace & { goodFunctionId: FunctionId })[]
  counts: { differing: number; same: number; untold: number; onlyInGood: number; onlyInBad: number }
}

export function counterpartsView(workspace: Workspace, functionId: FunctionId, sha256: Sha256): Counterpart[] {
  const fn = workspace.catalog.function(functionId)
  return counterpartsOf(workspace, fn, sha256).map((other) => ({
    ...workspace.placeOf(other),
    hasSameCode: codeHash(other, sha256) === codeHash(fn, sha256),
  }))
}

/**
 * Says what a function's hash covers, since hashes of different kinds may differ for the same code. A listing without
 * encodings is hashed by its text. A cubin can have relocations, whose places a listing does not give.
 */
function hashedAs({ origin }: CodeFunction): 'text' | 'code' | 'patched code' {
  if ('listed' in origin) return origin.listed.code ? 'code' : 'text'
  return origin.cubin.elf.relocationsOf(origin.entry.section).length > 0 ? 'patched code' : 'code'
}

/**
 * A function's identity and the hash of its code. Builds are compared by these summaries, because the code of a whole
 * library would not fit in memory.
 */
interface Digest extends Pick<CodeFunction, 'id' | 'name' | 'arch'> {
  hash: string
  hashedAs: ReturnType<typeof hashedAs>
  isInCubin: boolean
}

const digests = new WeakMap<CodeModule, Digest[]>()

function digestsOf(module: CodeModule, sha256: Sha256): Digest[] {
  return remember(digests, module, () =>
    passingFunctions(module).map((fn) => {
      const { id, name, arch, origin } = fn
      return { id, name, arch, hash: codeHash(fn, sha256), hashedAs: hashedAs(fn), isInCubin: 'cubin' in origin }
    }),
  )
}

export function compareInputs(
  workspace: Workspace,
  goodId: FunctionId,
  badId: FunctionId,
  sha256: Sha256,
): InputComparison | null {
  const { catalog, services } = workspace
  const inputs = [goodId, badId].map((id) => catalog.function(id).module.input)
  if (inputs[0] === inputs[1]) return null
  // Normally all the files of one archive count as one build. If the two inputs come from the same archive, compare
  // just those two files.
  const isOnSide = isSameBuild(inputs[0]!, inputs[1]!) ? Object.is : isSameBuild
  const [good = [], bad = []] = inputs.map((input) =>
    catalog.modules.flatMap((module, done) => {
      if (!isOnSide(input, module.input)) return []
      services.progress({ task: 'Comparing the builds', done, total: catalog.modules.length })
      return digestsOf(module, sha256)
    }),
  )
  const pairs = pairByName(good, bad)
  const unequal = pairs.filter(([first, second]) => first.hash !== second.hash)
  const differing = unequal.filter(
    ([first, second]) => (first.isInCubin && second.isInCubin) || first.hashedAs === second.hashedAs,
  )
  return {
    differing: differing
      .slice(0, MOST_LISTED)
      .map(([first, second]) => ({ ...workspace.placeOf(catalog.function(second.id)), goodFunctionId: first.id })),
    counts: {
      differing: differing.length,
      same: pairs.length - unequal.length,
      untold: unequal.length - differing.length,
      onlyInGood: good.length - pairs.length,
      onlyInBad: bad.length - pairs.length,
    },
  }
}
