/** Statements are tagged templates: whatever is interpolated becomes a parameter, or is a fragment. */
export { empty, join, raw, Sql, sqltag as sql } from '@prisma/client/runtime/client';
