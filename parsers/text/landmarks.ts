import { withoutTrailingPrefixes } from './prefixes'

/**
 * A landmark is text with which a tool starts a line, and which is distinctive enough to be recognised in the middle of
 * a line too.
 */
const LANDMARKS = [
  String.raw`(?<!=)={9}(?!=)`,
  String.raw`\(cuda-gdb\)`,
  // "CUDA Exception:" is not a landmark where it is quoted, or is part of someone's sentence.
  String.raw`(?<!(?:^| )[A-Za-z]{1,12} |[\x60"'])CUDA Exception: |CUDA Exception: (?=[\w -]{1,40} (?:The exc|Thread |\[|#0))`,
  String.raw`The exception was triggered at `,
  String.raw`[[(](?:Current focus set|Switching focus) to `,
  String.raw`(?:Thread [\d.]+ "[^"]{0,64}"|Program) (?:received|terminated with) signal `,
  String.raw`Opening GPU coredump`,
  String.raw`(?:Dump of assembler code|End of assembler dump)`,
  String.raw`(?<!coredump:\s{1,8})#\d{1,3} {1,3}0x[\da-f]{8,16} in `,
  String.raw`(?<![*=]>\s{0,4}|\*)(?:\*=> |(?:[*=]> ){0,2})0x[\da-f]{6,16} <[\w$.]{0,2000}\+\d+>:`,
  String.raw`\/\*[\da-f]{4,16}\*\/(?=\s{1,40}[@A-Z{])`,
  String.raw`\/\* 0x[\da-f]{16} \*\/`,
  String.raw`(?<=^# )0x[\da-f]{16} in `,
  String.raw`Function : `,
  // nvdisasm's labels: of a branch, a function and a local function.
  String.raw`(?<![\w$.]|function )(?:\.L_(?:x_)?\d{1,9}|(?:\.text\.|\$)[\w$]{1,4000}):(?!\S)`,
  String.raw`(?<!GPU )coredump: `,
  String.raw`(?<=\[CUDA\]\[\w\] )Progress report: `,
  // A kernel's printf output can appear in the middle of another line.
  String.raw`Assertion failed: (?=\S{1,400}:\d+, condition: )`,
  String.raw`NVRM: `,
  String.raw`MTGPU:`,
  String.raw`(?:\[[\d_:.-]{19,26}\] )?pid:\d+, Application: `,
  String.raw`ExceptionType: `,
  String.raw`Core\[\d+\]-MMU:`,
  String.raw`pc=0x[\da-f]+, pid:`,
  String.raw`(?:mu-wrn|warp status):`,
].join('|')

const ANYWHERE = new RegExp(`(?:${LANDMARKS})|(?<=[\`'] failed\\. |, lane \\d\\d?\\] )\\S`, 'g')
/** A quick first test for the landmarks, since few lines of a long log have any. */
const MAY_HAVE_LANDMARK =
  /={9}|cuda-gdb|Exception|exception was|focus|signal |coredump|Progress report|, condition: |assembler| in |>:|\/\*|Function : |\.L_|\.text\.|\$_|\w\$\w|NVRM|MTGPU|pid:|-MMU|mu-wrn|status:|failed\. /
/** Matches a line exactly as cuobjdump prints it. Large listings have millions of these, so they get a fast path. */
const PLAIN_CODE = /^(\/\*[\da-f]{4,8}\*\/ {1,40}[@A-Z][^;:/=#]{1,200};)? {0,200}(\/\* 0x[\da-f]{16} \*\/)?$/
/** The tools also begin lines in these ways, which are too common to be trusted in the middle of a line. */
const OPENINGS = String.raw`#\d+ |0x[\da-f]{6,16}(?: in | <|:?\s+[@A-Z])|"|\/\/|\[B[\d-]{6}:|[\w-]{2}:[\w-]:|Core\[|ccbToken|Schedule Info|Device Info|PCIe |slot pc|Device#|[│├└]|\[\d+, \d+, \d+\]|(?:@!?U?P\w +)?[A-Z][A-Z\d_.]+ +U?[RP]\d|\S+:\d+: .{0,2000}block: \[`
const AT_START = new RegExp(`^\\s*(?:${LANDMARKS}|${OPENINGS})`)

export function startsWithLandmark(text: string): boolean {
  return AT_START.test(text)
}

/**
 * Splits a line before each landmark. That restores lost line breaks, and separates a tool's line from an unrecognised
 * prefix.
 */
export function splitAtLandmarks(text: string): string[] {
  if (!MAY_HAVE_LANDMARK.test(text)) return [text]
  const plain = PLAIN_CODE.exec(text)
  if (plain) return plain.slice(1).filter((piece) => piece !== undefined)
  const pieces: string[] = []
  let start = 0
  for (const { index } of text.matchAll(ANYWHERE)) {
    const piece = withoutTrailingPrefixes(text.slice(start, index).trim())
    if (piece !== '') pieces.push(piece)
    start = index
  }
  return [...pieces, text.slice(start)]
}
