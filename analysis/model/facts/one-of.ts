/** Turns a table of kinds, such as `FactData`, into a discriminated union of `{ kind, data }`. */
export type OneOf<Table> = { [Kind in keyof Table]: { kind: Kind; data: Table[Kind] } }[keyof Table]
