import type { Transaction } from '../../db/Database';
import { sql } from '../../db/sql';
import { createTemp } from './createTemp';

/**
 * Turns a run's batches into the tables sent, sent_edge, sent_hint and sent_usage. A claim whose
 * hash is already stored costs nothing more: its properties, edges and hints are left packed.
 */
export async function unpackBatches(tx: Transaction, runId: number): Promise<void> {
  await createTemp(
    tx,
    'sent',
    sql`
      SELECT *, (properties ->> 'parent_container') COLLATE "C" AS parent_uri
      FROM (
        SELECT first_position + it.position AS position, it.scope_id, resource.id AS resource_id,
               it.hash, observation.hash AS stored_hash, it.uri, it.spelling,
               CASE WHEN it.hash IS DISTINCT FROM observation.hash THEN body END AS properties
        FROM staged_batch
        CROSS JOIN unnest(positions, scope_ids, uris, spellings, hashes, bodies)
          AS it (position, scope_id, uri, spelling, hash, body)
        LEFT JOIN resource USING (uri)
        LEFT JOIN observation
          ON (observation.resource_id, observation.scope_id) = (resource.id, it.scope_id)
        WHERE run_id = ${runId}
      ) AS claim`,
  );
  await dropRepeatedClaims(tx, runId);

  const ofChangedClaims = sql`
    WHERE run_id = ${runId}
      AND first_position + it.position IN (SELECT position FROM sent WHERE properties IS NOT NULL)`;
  await createTemp(
    tx,
    'sent_edge',
    sql`
      SELECT first_position + position AS position, kind, from_uri, to_uri, role,
             string_to_array(clauses, ',') AS clauses
      FROM staged_batch,
        unnest(edge_positions, edge_kinds, edge_froms, edge_tos, edge_roles, edge_clauses)
          AS it (position, kind, from_uri, to_uri, role, clauses)
      ${ofChangedClaims}`,
  );
  await createTemp(
    tx,
    'sent_hint',
    sql`
      SELECT first_position + position AS position, uri, type, name, parent_uri
      FROM staged_batch, unnest(hint_positions, hint_uris, hint_types, hint_names, hint_parents)
        AS it (position, uri, type, name, parent_uri)
      ${ofChangedClaims}`,
  );
  await createTemp(
    tx,
    'sent_usage',
    sql`
      SELECT first_position + position AS position, source_id, user_uri, resource_uri, at, count
      FROM staged_batch JOIN run ON run.id = run_id,
        unnest(usage_positions, usage_users, usage_resources, usage_times, usage_counts)
          AS it (position, user_uri, resource_uri, at, count)
      WHERE run_id = ${runId}`,
  );
  await dropRepeatedUsage(tx, runId);
  await tx.execute(sql`DELETE FROM staged_batch WHERE run_id = ${runId}`);
}

async function dropRepeatedClaims(tx: Transaction, runId: number): Promise<void> {
  await tx.execute(sql`
    WITH repeated AS (
      SELECT scope_id, uri, max(position) AS last FROM sent WHERE hash IS NOT NULL
      GROUP BY scope_id, uri HAVING count(*) > 1
    ), dropped AS (
      DELETE FROM sent USING repeated
      WHERE (sent.scope_id, sent.uri) = (repeated.scope_id, repeated.uri)
        AND position < last AND hash IS NOT NULL
      RETURNING position, last, sent.scope_id, sent.uri, coalesce(spelling, sent.uri) AS spelling
    ), compared AS (
      SELECT dropped.*, coalesce(kept.spelling, kept.uri) AS kept_spelling
      FROM dropped
      JOIN sent kept ON kept.position = last
      JOIN scope ON scope.id = dropped.scope_id AND origin = 'declared'
    )
    INSERT INTO run_problem (run_id, severity, index, uri, code, message)
    SELECT ${runId}, 'WARNING', position, uri,
           CASE WHEN spelling = kept_spelling THEN 'DUPLICATE_URI' ELSE 'FOLDED_URI' END,
           CASE WHEN spelling = kept_spelling THEN 'This URI is sent more than once.'
                ELSE format('%s and %s are the same URI.', to_json(spelling), to_json(kept_spelling))
           END || format(' The last record, at position %s, stands.', last)
    FROM compared`);
}

async function dropRepeatedUsage(tx: Transaction, runId: number): Promise<void> {
  await tx.execute(sql`
    WITH dropped AS (
      DELETE FROM sent_usage early USING (
        SELECT user_uri, resource_uri, at, max(position) AS last FROM sent_usage
        GROUP BY user_uri, resource_uri, at HAVING count(*) > 1
      ) AS repeated
      WHERE (early.user_uri, early.resource_uri, early.at)
          = (repeated.user_uri, repeated.resource_uri, repeated.at) AND position < last
      RETURNING position, early.resource_uri
    )
    INSERT INTO run_problem (run_id, severity, index, uri, code, message)
    SELECT ${runId}, 'WARNING', position, resource_uri, 'DUPLICATE_USAGE',
           'A later record has the same user, resource and time, and replaces this one. '
           || 'To add them up, send one record with their total as its count.'
    FROM dropped`);
}
