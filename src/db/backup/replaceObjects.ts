import { setTimeout } from 'node:timers/promises';
import { messageOf, UserError } from '../../model/errors';
import type { Transaction } from '../Database';
import { identifier, join, raw, sql, type Sql } from '../sql';

/** What a migration can create, each kind before those that it may depend on. */
const KINDS = ['view', 'table', 'aggregate', 'function', 'procedure', 'sequence', 'type'];
const LOCK_ATTEMPTS = 100;

/** Moves all that is in the schema `draft` to the schema `home`, in place of its namesakes there. */
export async function replaceObjects(tx: Transaction, draft: string, home: string): Promise<void> {
  const objects = await tx.query<{ kind: string; id: string }>(sql`
    SELECT type AS kind, identity AS id
    FROM pg_depend member, pg_identify_object(classid, objid, 0)
    WHERE refclassid = 'pg_namespace'::regclass AND refobjid = ${draft}::regnamespace
      AND NOT (type = 'sequence' AND EXISTS (
        SELECT FROM pg_depend owner WHERE (owner.classid, owner.objid) = (member.classid, member.objid)
          AND owner.deptype IN ('a', 'i')))`);
  const idsOf = (kind: string): string[] =>
    objects.filter((it) => it.kind === kind).map(({ id }) => id);
  const namesake = (id: string): Sql =>
    raw(id.replaceAll(`${draft}.`, () => `${identifier(home).text}.`));

  // Every read locks this table first, so taking it first holds new reads back while the rest end.
  await lockTables(tx, [`${draft}.revision`, ...idsOf('table')].map(namesake));
  for (const kind of KINDS.filter((it) => idsOf(it).length > 0)) {
    await tx.execute(sql`DROP ${raw(kind)} ${join(idsOf(kind).map(namesake))}`).catch(explain);
  }
  for (const kind of KINDS) {
    for (const id of idsOf(kind)) {
      await tx.execute(sql`ALTER ${raw(kind)} ${raw(id)} SET SCHEMA ${identifier(home)}`);
    }
  }
  await tx.execute(sql`DROP SCHEMA ${identifier(draft)}`);
}

/** Lets go and tries again rather than wait, which would stall readers or deadlock with one. */
async function lockTables(tx: Transaction, tables: Sql[]): Promise<void> {
  await tx.execute(sql`SAVEPOINT unlocked`);
  for (let attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
    try {
      await tx.execute(sql`SET LOCAL lock_timeout = '300ms'; LOCK ${join(tables)}`);
      await tx.execute(sql`SET LOCAL lock_timeout = 0`);
      return;
    } catch (error) {
      if (!['55P03', '40P01'].includes((error as { code: string }).code)) throw error;
      await tx.execute(sql`ROLLBACK TO unlocked`);
      await setTimeout(300);
    }
  }
  throw new UserError(
    'A backup or a long query kept the tables in use. Nothing was changed. Restore when it ends.',
    'CONFLICT',
  );
}

function explain(error: { code?: string; detail?: string }): never {
  if (error.code !== '2BP01') throw error;
  throw new UserError(
    `A restore replaces Headwater's tables, but ${error.detail ?? messageOf(error)}. ` +
      'Nothing was changed. Drop that first.',
    'CONFLICT',
  );
}
