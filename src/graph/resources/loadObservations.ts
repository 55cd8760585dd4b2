import { CLAIM_ORDER } from '../../db/fragments';
import { sql } from '../../db/sql';
import { limits } from '../../model/limits';
import { ANSWER_TOO_LONG } from '../Budget';
import { batched, rowsByKey } from '../GraphReader';
import { type Lazy, type LazyList, lazyMap } from '../paging';
import { loadSources, type Source } from '../runs/sources';

/** What one source says of a resource in one scope. */
export interface Claim {
  source: Lazy<Source>;
  scope: string;
  origin: string;
  properties: Lazy<unknown>;
}

/** The key of a stored claim. */
interface ClaimKey {
  key: number;
  scopeId: number;
}

/** A character takes at most this many bytes of UTF-8. */
const LONGEST_ANSWER_BYTES = 3 * limits.answerCharacters;

/** Returns each resource's claims in the order in which they are merged: strongest first. */
export const loadObservations = batched(
  async (graph, ids: number[]): Promise<LazyList<Claim>[]> => {
    const rows = await graph.list<
      ClaimKey & { sourceId: number; scope: string; origin: string }
    >(sql`
    SELECT resource_id AS key, scope_id AS "scopeId", source_id AS "sourceId",
           scope.name AS scope, origin
    FROM observation
    JOIN scope ON scope.id = scope_id
    JOIN source ON source.id = source_id
    WHERE resource_id = ANY(${ids})
    ORDER BY resource_id, ${CLAIM_ORDER}, scope_id`);
    return rowsByKey(ids, rows).map((own) =>
      lazyMap(own, (row) => ({
        source: async () => (await loadSources(graph, [row.sourceId]))[0],
        scope: row.scope,
        origin: row.origin,
        properties: () => loadProperties(graph, row),
      })),
    );
  },
);

/** Postgres adds up the sizes, and sends no value past what the request has room for. */
const loadProperties = batched(async (graph, claims: ClaimKey[]): Promise<unknown[]> => {
  const room = Math.min(graph.budget.bytesLeft, LONGEST_ANSWER_BYTES);
  const rows = await graph.query<{ place: number; properties: unknown }>(sql`
    SELECT place::int,
           CASE WHEN sum(octet_length(text)) OVER (ROWS UNBOUNDED PRECEDING) <= ${room}
                THEN text::json END AS properties
    FROM (
      SELECT place, properties::text AS text
      FROM unnest(${claims.map((it) => it.key)}::int[], ${claims.map((it) => it.scopeId)}::int[])
        WITH ORDINALITY AS claim (resource_id, scope_id, place)
      JOIN observation USING (resource_id, scope_id) OFFSET 0
    ) AS it`);
  const values = new Array<unknown>(claims.length);
  for (const { place, properties } of rows) {
    if (properties) values[place - 1] = properties;
    else if (room === LONGEST_ANSWER_BYTES) graph.budget.refuse(ANSWER_TOO_LONG);
    else graph.budget.refuseAsTooLarge();
  }
  return values;
});

interface Observers {
  sourceIds: number[];
  lastObserved: Date | null;
}

interface ObservationRow {
  key: number;
  sourceId: number;
  declared: boolean;
  seenAt: Date;
}

/** Who observes a resource. A source that only implies it, by SQL or usage, counts if none does. */
export const loadObservers = batched(async (graph, ids: number[]): Promise<Observers[]> => {
  const rows = await graph.query<ObservationRow>(sql`
    SELECT resource_id AS key, source_id AS "sourceId", origin = 'declared' AS declared,
           max(greatest(seen_at, snapshot_at)) AS "seenAt"
    FROM observation JOIN scope ON scope.id = scope_id WHERE resource_id = ANY(${ids})
    GROUP BY 1, 2, 3
    UNION ALL
    SELECT resource_id, NULL, false, max(observed_until) FROM tombstone
    WHERE resource_id = ANY(${ids}) GROUP BY 1
    ORDER BY "seenAt" DESC`);
  return rowsByKey(ids, rows).map((all) => {
    const claims = all.some((it) => it.declared) ? all.filter((it) => it.declared) : all;
    return {
      sourceIds: claims.flatMap((it) => it.sourceId ?? []),
      lastObserved: claims[0]?.seenAt ?? null,
    };
  });
});
