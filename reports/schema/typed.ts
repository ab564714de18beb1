import { z } from 'zod'

type Shape<T> = { [Field in keyof T]-?: z.ZodType<T[Field]> }
type NoNarrower<T, S extends Shape<T>> = { [Field in keyof T]-?: T[Field] extends z.output<S[Field]> ? unknown : never }

/**
 * An object that may have further fields. It compiles only if it has every field of `T`, each with exactly its type.
 * A field added after a release needs a `.default()`, or saved cases will no longer open.
 */
export function fields<T>(): <S extends Shape<T>>(shape: S & NoNarrower<T, S>) => z.ZodType<T> {
  return (shape) => z.looseObject(shape as z.ZodRawShape) as unknown as z.ZodType<T>
}

export const text = z.string()
export const number = z.number()
export const flag = z.boolean()
export const hex = z
  .string()
  .regex(/^-?0x[0-9a-f]+$/)
  .meta({ id: 'Hex' })
export const maybeText = text.nullable()
export const maybeNumber = number.nullable()
export const maybeHex = hex.nullable()
