import type { languages } from 'monaco-editor/editor'

type Rule = languages.IMonarchLanguageRule

const NUMBER: Rule = [/-?(0x[\da-fA-F]+|0[fd][\dA-F]+|\d+(\.\d+)?(e[-+]?\d+)?)\w*/, 'number']
const STRING: Rule = [/"([^"\\]|\\.)*"/, 'string']
const WORD: Rule = [/[\w$]+/, '']
const C_COMMENTS: Rule[] = [
  [/\/\/.*/, 'comment'],
  [/\/\*/, 'comment', '@comment'],
]
const IN_COMMENT: Rule[] = [
  [/\*\//, 'comment', '@pop'],
  [/[^*]+|\*/, 'comment'],
]

const words = (list: string): RegExp => new RegExp(`(?:${list.replaceAll(' ', '|')})\\b`)

export const GRAMMARS = {
  sass: {
    tokenizer: {
      root: [
        [/B[-\d]{6}:\S+|[\da-f]{16}\b|\?\?\?.*|NOP\b/, 'comment'],
        [/@!?U?P\w+/, 'predicate'],
        [/U?R(\d+|Z)\b/, { cases: { 'U.*': 'uniform', '@default': 'register' } }],
        [/!?U?P(\d|T|R)\b|S?B\d+\b/, 'predicate'],
        [words('BRA BRXU? JMP JMXU? CALL RET EXIT BPT BSSY BSYNC BREAK BAR WARPSYNC DEPBAR SYNCS'), 'keyword'],
        [words('U?LD[A-Z]* ST[A-Z]* ATOM[GS]? REDG? UTMA[A-Z]+ UBLK[A-Z]+ SR_\\w+ c g?desc'), 'memory'],
        [/\.\w+/, 'modifier'],
        [/[A-Z]\w*/, 'opcode'],
        NUMBER,
        WORD,
      ],
    },
  },
  ptx: {
    tokenizer: {
      root: [
        ...C_COMMENTS,
        [/^\s*\.(loc|file)\b.*/, 'comment'],
        [/^\s*\.\w+/, 'keyword'],
        [/@!?%\w+|%p\d+/, 'predicate'],
        [/%[\w.]+/, 'register'],
        [words('ld st cp atom red createpolicy'), 'memory'],
        [/\.[\w:]+/, 'modifier'],
        STRING,
        NUMBER,
        WORD,
      ],
      comment: IN_COMMENT,
    },
  },
  cuda: {
    tokenizer: {
      root: [
        ...C_COMMENTS,
        [/^\s*#\s*\w+/, 'keyword'],
        [
          words('if else for while do switch case break continue return template typename struct class namespace'),
          'keyword',
        ],
        [words('using const constexpr static extern inline volatile asm sizeof __\\w+__'), 'keyword'],
        [words('void bool char short int long unsigned float double auto u?int\\d+(?:_t)? float\\d size_t'), 'memory'],
        [words('threadIdx blockIdx blockDim gridDim'), 'register'],
        STRING,
        NUMBER,
        WORD,
      ],
      comment: IN_COMMENT,
    },
  },
  python: {
    tokenizer: {
      root: [
        [/#.*/, 'comment'],
        [/"""/, 'string', '@long'],
        [words('def class if elif else for while in return import from as with and or not pass assert'), 'keyword'],
        [/@[\w.]+/, 'memory'],
        [/'([^'\\]|\\.)*'/, 'string'],
        STRING,
        NUMBER,
        WORD,
      ],
      long: [
        [/"""/, 'string', '@pop'],
        [/[^"]+|"/, 'string'],
      ],
    },
  },
  log: { tokenizer: { root: [[/={5,}/, 'comment'], [/0x[\da-fA-F]+/, 'number'], WORD] } },
} satisfies Record<string, languages.IMonarchLanguage>
