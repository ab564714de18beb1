import { splitList } from '../text/lists'

// Just enough of CUDA C++ to read a kernel's parameters and the plain structs among them. Anything else reads as null.

export interface Declaration {
  /** Null if the declaration has no name, or has a shape that is not understood. */
  name: string | null
  /** The type without qualifiers, and with a `*` for each level of pointer. */
  type: string
  /** The number of elements, if this is an array. */
  length: number | null
}

export interface Field {
  name: string
  type: string
  byte: number
  size: number
}

const NOT_CODE = /\/\/[^\n]*|\/\*[^]*?\*\/|"(?:\\.|[^"\\\n])*"/g
const QUALIFIER = /\b(?:const|volatile|mutable|struct|__restrict(?:__)?|__grid_constant__)\b|\bstd::/g
const DECLARATOR = /^([^]*?[\s*>])([A-Za-z_]\w*)\s*(?:\[(\d+)\])?$/
const TYPE_WORD = /^(?:char|short|int|long|unsigned|signed|float|double|bool)$/

const SIZES: [RegExp, number][] = [
  [/\*$|^(?:(?:unsigned )?long(?: long)?|double|u?int64_t|size_t|ptrdiff_t|uintptr_t)$/, 8],
  [/^(?:unsigned|(?:unsigned )?int|float|u?int32_t)$/, 4],
  [/^(?:(?:unsigned )?short|u?int16_t|(?:__)?half|(?:__)?nv_bfloat16)$/, 2],
  [/^(?:(?:unsigned |signed )?char|bool|u?int8_t)$/, 1],
]

/** Gives a type's size in bytes. Null for a type that is neither a pointer nor a well-known numeric type. */
export const sizeOfType = (type: string): number | null => SIZES.find(([names]) => names.test(type))?.[1] ?? null

export const plainType = (type: string): string =>
  type
    .replace(QUALIFIER, ' ')
    .replace(/\s+/g, ' ')
    .replace(/ ?\* ?/g, '*')
    .trim()

/** The lines as one text, with blanks in place of comments and strings. */
export const codeOf = (lines: readonly string[]): string =>
  lines.join('\n').replace(NOT_CODE, (found) => found.replace(/[^\n]/g, ' '))

/** Gives the parameters of the kernel called `name` whose definition contains `line`. */
export function kernelParameters(lines: readonly string[], name: string, line: number): Declaration[] | null {
  if (!/^\w+$/.test(name)) return null
  const code = codeOf(lines)
  const end = lines.slice(0, line).reduce((length, text) => length + text.length + 1, 0)
  // `line` can be that of `__global__`, above the kernel's name, since the first instruction may be attributed to it.
  const start = code.lastIndexOf('__global__', end)
  const head = start < 0 ? null : new RegExp(String.raw`^[^{};]*?\b${name}\s*(?=\()`).exec(code.slice(start))
  const list = head && splitList(code, start + head[0].length).items
  return !list || list.some((each) => each.includes('#')) ? null : list.map(declarationOf)
}

/** The fields of a struct of numbers, pointers and other such structs. Null unless they add up to `size` bytes. */
export function structFields(lines: readonly string[], name: string, size: number): Field[] | null {
  const layout = layoutOf(codeOf(lines), name, 0)
  return layout?.size === size ? layout.fields : null
}

export interface StructLayout {
  /** Each field's name is its path from the struct, with a leading dot, such as `.size.x`. */
  fields: Field[]
  size: number
}

/** Null for a type that is not a struct, or whose definition is not understood. */
export const structLayout = (lines: readonly string[], name: string): StructLayout | null =>
  sizeOfType(name) ? null : layoutOf(codeOf(lines), name, 0)

const VECTOR_TYPE = /^(u(?![fd]))?(char|short|int|long|longlong|float|double)([1-4])$/
const DEEPEST_STRUCT = 4
const MOST_FIELDS = 512
const roundUp = (offset: number, alignment: number): number => Math.ceil(offset / alignment) * alignment

function layoutOf(code: string, type: string, depth: number): (StructLayout & { alignment: number }) | null {
  const size = sizeOfType(type)
  if (size) return { fields: [{ name: '', type, byte: 0, size }], size, alignment: size }
  const [, sign, element, count] = VECTOR_TYPE.exec(type) ?? []
  if (element)
    return vectorLayout(`${sign ? 'unsigned ' : ''}${element.replace('longlong', 'long long')}`, Number(count))
  if (!/^\w+$/.test(type) || depth > DEEPEST_STRUCT) return null
  const body = dataMembersOf(code, type)
  if (body === null) return null

  const layout = { fields: [] as Field[], size: 0, alignment: 1 }
  for (const member of body.split(';').flatMap(membersOf)) {
    const inner = member.name === null ? null : layoutOf(code, member.type, depth + 1)
    if (!inner || layout.fields.length + (member.length ?? 1) * inner.fields.length > MOST_FIELDS) return null
    layout.size = roundUp(layout.size, inner.alignment)
    layout.alignment = Math.max(layout.alignment, inner.alignment)
    for (let nth = 0; nth < (member.length ?? 1); nth++, layout.size += inner.size) {
      const path = `.${member.name}${member.length === null ? '' : `[${nth}]`}`
      layout.fields.push(
        ...inner.fields.map((field) => ({ ...field, name: path + field.name, byte: layout.size + field.byte })),
      )
    }
  }
  return { ...layout, size: roundUp(layout.size, layout.alignment) }
}

/**
 * Matches a member function of a struct, once its body has been emptied. It must start with a keyword or the struct's
 * name, since a macro could stand for data members.
 */
const memberFunctionOf = (struct: string): RegExp =>
  new RegExp(
    String.raw`(?<=^|[;}])\s*(?:__device__|__host__|__forceinline__|inline|constexpr|explicit|${struct}(?=\s*\())` +
      String.raw`[^;{}=(<[]*(?:\[\])?\((?!\s*\*)[^;{}]*(?:\{\}|;)`,
    'g',
  )

/** Gives the text of a struct's data members. Null if anything else in its definition may change its layout. */
function dataMembersOf(code: string, type: string): string | null {
  const [head, other] = code.matchAll(new RegExp(String.raw`\bstruct\s+${type}\s*\{`, 'g'))
  if (!head || other) return null
  let body = ''
  for (let at = head.index + head[0].length, depth = 0; code[at] !== '}' || depth > 0; at++) {
    if (at === code.length) return null
    if (code[at] === '}') depth--
    if (depth === 0) body += code[at]
    if (code[at] === '{') depth++
  }
  const data = body.replace(memberFunctionOf(type), '')
  return /\b(?:virtual|alignas|__align__|__attribute__)\b|#/.test(body) || /[({]|(?<!:):(?!:)/.test(data) ? null : data
}

/** CUDA's own `float2`, `uint4` and the like. */
function vectorLayout(type: string, count: number): StructLayout & { alignment: number } {
  const size = sizeOfType(type)!
  const fields = ['.x', '.y', '.z', '.w'].slice(0, count).map((name, nth) => ({ name, type, byte: nth * size, size }))
  return { fields, size: count * size, alignment: count === 3 ? size : Math.min(16, count * size) }
}

/**
 * Splits a member declaration into its members. In `const float *a, *b`, the base type is shared, but each name has its
 * own `*`.
 */
function membersOf(statement: string): Declaration[] {
  if (/^\s*(?:$|(?:static|using|typedef)\b)/.test(statement)) return []
  const [first = '', ...rest] = statement.split(',')
  const lead = declarationOf(first)
  return [lead, ...rest.map((more) => declarationOf(`${lead.type.replace(/\*+$/, '')} ${more}`))]
}

function declarationOf(text: string): Declaration {
  const [, type = '', name, length] = DECLARATOR.exec(text.split('=')[0]!.trim()) ?? []
  return name === undefined || TYPE_WORD.test(name) || plainType(type) === ''
    ? { name: null, type: plainType(text), length: null }
    : { name, type: plainType(type), length: length === undefined ? null : Number(length) }
}
