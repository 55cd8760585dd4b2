import type { Transaction } from '../../db/Database';
import { FIELD_TYPES } from '../../db/fragments';
import { sql, type Sql } from '../../db/sql';
import type { Rows } from './keepRows';
import type { Revision } from './nextRevision';
import { refreshStatistics } from './refreshStatistics';

/** A retired resource keeps its row, with what was last known of it. */
export async function recordEndings(
  tx: Transaction,
  touched: Rows,
  merged: Rows,
  { number, at }: Revision,
): Promise<void> {
  await tx.execute(sql`
    INSERT INTO tombstone
      (resource_id, observed_since, observed_until, parent_id, type, name, properties)
    SELECT id, observed_since, ${at}, parent_id, type, name, properties
    FROM ${touched} AS touched JOIN resource USING (id)
    WHERE observed AND NOT EXISTS (SELECT FROM ${merged} AS merged WHERE id = touched.id AND observed)`);
  await tx.execute(sql`
    UPDATE resource SET observed = false, observed_since = NULL, retired_at = ${at}, words = '{}',
      changed_revision = ${number}
    FROM ${touched} AS touched
    WHERE resource.id = touched.id AND retired_at IS NULL
      AND NOT EXISTS (SELECT FROM ${merged} AS merged WHERE id = touched.id)`);
}

export async function updateResources(
  tx: Transaction,
  merged: Rows,
  { number, at }: Revision,
): Promise<void> {
  const updated = await tx.execute(sql`
    UPDATE resource SET
      (observed, parent_id, properties, words, retired_at)
        = (merged.observed, merged.parent_id, merged.properties, merged.words, NULL),
      type = merged.properties ->> 'type',
      name = merged.properties ->> 'name',
      first_observed = coalesce(first_observed, ${ifObserved(at)}),
      changed_revision = ${number},
      observed_since = CASE WHEN merged.observed THEN coalesce(observed_since, ${at}) END
    FROM ${merged} AS merged
    WHERE resource.id = merged.id AND NOT is_new
      AND (retired_at IS NOT NULL
        OR (resource.observed, resource.properties) <> (merged.observed, merged.properties))`);
  await refreshStatistics(tx, 'resource', updated);
}

/** Stores the new ones among some merged resources, and the words of all in search's dictionary. */
export async function insertResources(
  tx: Transaction,
  merged: Rows,
  { at }: Revision,
): Promise<void> {
  const [{ inserted }] = await tx.query<{ inserted: number }>(sql`
    WITH inserted AS (
      INSERT INTO resource
        (id, uri, observed, parent_id, properties, words, type, name, first_observed, observed_since)
      SELECT id, uri, observed, parent_id, properties, words,
             properties ->> 'type', properties ->> 'name', ${ifObserved(at)}, ${ifObserved(at)}
      FROM ${merged} AS merged WHERE is_new
      RETURNING words
    ), listed AS (
      INSERT INTO search_word (word)
      SELECT DISTINCT unnest(words)
      FROM (SELECT words FROM inserted UNION ALL SELECT words FROM ${merged} AS merged WHERE NOT is_new) AS it
      ON CONFLICT DO NOTHING
    )
    SELECT count(*)::int AS inserted FROM inserted`);
  await refreshStatistics(tx, 'resource', inserted);
}

function ifObserved(at: Date): Sql {
  return sql`CASE WHEN merged.observed THEN ${at}::timestamptz END`;
}

/** Replaces the column facts of `staleIds` with those of the field-like ones among `resources`. */
export async function writeColumns(tx: Transaction, staleIds: Sql, resources: Sql): Promise<void> {
  await tx.execute(sql`DELETE FROM resource_column WHERE resource_id IN (${staleIds})`);
  await insertColumns(tx, resources);
}

export async function insertColumns(tx: Transaction, resources: Sql): Promise<void> {
  const written = await tx.execute(sql`
    INSERT INTO resource_column
      (resource_id, ordinal, is_dimension, native_data_type, normalized_data_type, alias, kind)
    SELECT id, (properties -> 'ordinal_position')::int, (properties -> 'is_dimension')::boolean,
           properties ->> 'native_data_type', properties ->> 'normalized_data_type',
           properties ->> 'alias', properties ->> 'column_kind'
    FROM (${resources}) AS it WHERE properties ->> 'type' = ANY(${FIELD_TYPES})`);
  await refreshStatistics(tx, 'resource_column', written);
}
