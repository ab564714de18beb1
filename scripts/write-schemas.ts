// Writes docs/schemas from reports/schema: npx tsx scripts/write-schemas.ts
import { writeFileSync } from 'node:fs'
import { publishedSchemas } from '../reports/schema/published'

for (const [name, text] of publishedSchemas()) writeFileSync(new URL(`../docs/schemas/${name}`, import.meta.url), text)
