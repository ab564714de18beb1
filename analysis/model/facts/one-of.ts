/** One of the kinds in a table such as `FactData`, with its data. */
export type OneOf<Table> = { [Kind in keyof Table]: { kind: Kind; data: Table[Kind] } }[keyof Table]
