import { sql, type Sql } from '../../db/sql';
import type { Claim } from '../records/Claim';
import type { Usage } from '../records/RecordChecker';

export interface StagedClaim {
  position: number;
  scopeId: number;
  uri: string;
  spelling?: string;
  /** Absent for an invalid record, which only counts as sent. */
  claim?: Claim;
}

export interface StagedUsage extends Usage {
  position: number;
}

/** The statement that stages a batch. `place` selects its run's id and its first position. */
export function insertBatch(place: Sql, claims: StagedClaim[], usage: StagedUsage[] = []): Sql {
  const edges = claims.flatMap(({ position, uri, claim }) =>
    (claim?.edges ?? []).map((edge) => ({ position, uri, edge })),
  );
  const hints = claims.flatMap(({ position, claim }) =>
    (claim?.hints ?? []).map((hint) => ({ position, ...hint })),
  );
  // One JSON array needs no escaping, and Postgres parses it while the next batch is checked.
  const bodies = `[${claims.map((it) => it.claim?.body ?? 'null')}]`;
  return sql`
    INSERT INTO staged_batch (
      run_id, first_position,
      positions, scope_ids, uris, spellings, hashes, bodies,
      edge_positions, edge_kinds, edge_froms, edge_tos, edge_roles, edge_clauses,
      hint_positions, hint_uris, hint_types, hint_names, hint_parents,
      usage_positions, usage_users, usage_resources, usage_times, usage_counts)
    SELECT place.*,
      ${claims.map((it) => it.position)},
      ${claims.map((it) => it.scopeId)},
      ${claims.map((it) => it.uri)},
      ${claims.map((it) => (it.spelling === it.uri ? null : it.spelling))},
      ${claims.map((it) => it.claim?.hash)},
      ARRAY(SELECT nullif(body, 'null') FROM jsonb_array_elements(${bodies}) AS body),

      ${edges.map((it) => it.position)},
      ${edges.map((it) => it.edge.kind)},
      ${edges.map((it) => (it.edge.from === it.uri ? null : it.edge.from))},
      ${edges.map((it) => (it.edge.to === it.uri ? null : it.edge.to))},
      ${edges.map((it) => it.edge.role)},
      ${edges.map((it) => it.edge.clauses?.join() || null)},

      ${hints.map((it) => it.position)},
      ${hints.map((it) => it.uri)},
      ${hints.map((it) => it.type)},
      ${hints.map((it) => it.name)},
      ${hints.map((it) => it.parent)},

      ${usage.map((it) => it.position)},
      ${usage.map((it) => it.user)},
      ${usage.map((it) => it.resource)},
      ${usage.map((it) => it.at.toISOString())},
      ${usage.map((it) => it.count)}
    FROM (${place}) AS place`;
}
