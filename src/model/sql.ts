/** The tagged templates of db/sql.ts: whatever is interpolated is a parameter or a fragment. */
export { join, raw, Sql, sqltag as sql } from '@prisma/client/runtime/client';
