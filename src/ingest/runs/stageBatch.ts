import type { Transaction } from '../../db/Database';
import { sql } from '../../db/sql';
import { limits } from '../../model/limits';
import { toClaim } from '../records/Claim';
import type { CheckedRecord } from '../records/RecordChecker';
import { ensureScopes, type ScopeKey } from './ensureScopes';
import { insertBatch, type StagedClaim } from './insertBatch';
import { insertPlaces } from './insertPlaces';
import { insertProblems } from './insertProblems';
import { type OpenRun, runHasEnded } from './readOpenRun';

/** Stores checked records, their problems and their places, in one statement that also numbers them. */
export async function stageBatch(
  db: Transaction,
  run: OpenRun,
  records: CheckedRecord[],
): Promise<void> {
  const claims = await placeClaims(db, run.sourceId, records);
  const usage = records.flatMap((it, position) => (it.usage ? { ...it.usage, position } : []));
  const problems = records.flatMap((record, index) =>
    record.problems.map((problem) => ({ ...problem, index })),
  );
  const invalid = records.filter((it) => !it.claim && !it.usage).length;
  const unknownTypes = records.flatMap((it) => it.unknownType ?? []);

  const place = sql`SELECT * FROM counted`;
  const staged = await db.execute(sql`
    WITH counted AS (
      UPDATE run SET
        batches = batches + 1,
        received = received + ${records.length},
        invalid = invalid + ${invalid},
        unknown_types = ARRAY(
          SELECT DISTINCT unnest(unknown_types || ${unknownTypes}::text[])
          ORDER BY 1 LIMIT ${limits.unknownTypes})
      WHERE id = ${run.id} AND status = 'RUNNING'
      RETURNING id, received - ${records.length}
    ), reported AS (${insertProblems(place, problems)}),
    placed AS (${insertPlaces(place, records)})
    ${insertBatch(place, claims, usage)}`);
  if (staged === 0) throw runHasEnded(run.id);
}

type PendingClaim = Omit<StagedClaim, 'scopeId'> & Pick<ScopeKey, 'origin' | 'name'>;

async function placeClaims(
  db: Transaction,
  sourceId: number,
  records: CheckedRecord[],
): Promise<StagedClaim[]> {
  const claims = records.flatMap(claimOf);
  const keyOf = ({ origin, name }: PendingClaim): string => `${origin} ${name}`;
  const scopes = [...new Map(claims.map((claim) => [keyOf(claim), claim])).values()];
  const ids = await ensureScopes(
    db,
    scopes.map(({ origin, name }) => ({ sourceId, origin, name })),
  );
  const idsByKey = new Map(scopes.map((scope, index) => [keyOf(scope), ids[index]]));
  return claims.map((claim) => Object.assign(claim, { scopeId: idsByKey.get(keyOf(claim))! }));
}

function claimOf({ sent, claim, usage }: CheckedRecord, position: number): PendingClaim | [] {
  if (sent) {
    const { uri, spelling, scope } = sent;
    return { position, origin: 'declared', name: scope, uri, spelling, claim };
  }
  if (!usage) return [];
  // Usage creates its user. With a scope for each form, a bare URI cannot erase an address.
  const user = toClaim(usage.user, { type: 'user', name: usage.email });
  const name = usage.email ? 'email' : 'uri';
  return { position, origin: 'usage', name, uri: user.uri, claim: user };
}
