import type { Transaction } from '../../db/Database';
import { FIELD_TYPES } from '../../db/fieldTypes';
import { sql } from '../../db/sql';
import type { Plan } from './planChanges';
import type { Report } from './reportChanges';

const SMALLEST_GUARDED_SOURCE = 20;
const REMEDY = 'Nothing was changed. If that is intended, send it again with force (--force).';

/** Why a planned and reported snapshot looks like an accident, if it does. */
export async function snapshotRefusal(
  tx: Transaction,
  { sent }: Plan,
  { compared }: Report,
  sourceId: number,
): Promise<string | undefined> {
  const scopes = sql`SELECT id FROM scope WHERE source_id = ${sourceId} AND origin = 'declared'`;
  const [{ empty, retired }] = await tx.query<{ empty: boolean; retired: number }>(sql`
    SELECT NOT EXISTS (SELECT FROM ${sent} AS sent
      WHERE (SELECT origin FROM scope WHERE id = scope_id) = 'declared') AS empty, count(*)::int AS retired
    FROM ${compared} AS compared
    WHERE declared AND after IS NULL AND before ->> 'type' <> ALL(${FIELD_TYPES})`);
  if (empty) return `The snapshot holds no observation. ${REMEDY}`;
  if (retired * 2 <= SMALLEST_GUARDED_SOURCE) return undefined;

  const [{ held }] = await tx.query<{ held: number }>(sql`
    SELECT count(DISTINCT resource_id)::int AS held FROM observation
    WHERE scope_id IN (${scopes}) AND properties ->> 'type' <> ALL(${FIELD_TYPES})`);
  if (held < SMALLEST_GUARDED_SOURCE || retired * 2 <= held) return undefined;
  return `The snapshot would retire ${retired} of the source's ${held} resources. ${REMEDY}`;
}
