import { FIELD_TYPES } from '../../db/fragments';
import { sql, type Sql } from '../../db/sql';
import { editedPairs, isHidden } from '../../model/edgeEdits';
import { BY_EDIT } from '../../model/edges';
import { TYPE_RESTORED } from '../../model/gateWarnings';
import type { IdSet } from '../../model/IdSet';
import { groupBy } from '../../util/lists';
import { BYTES } from '../Budget';
import type { GraphReader } from '../GraphReader';
import type { Rewiring } from '../impact/spreadImpact';
import { readIds, readPairs } from '../walks/readPairs';

const CODE = ['raw_code', 'compiled_code', 'qualified_code'];
/** The SQL of these types runs as it is written, whichever of its columns a reader wants. */
const RUN_WHOLE = ['table', 'tableau_custom_sql'];
/** These run theirs as a subquery, unless the tool has stored its result. */
const MAY_RUN_WHOLE = ['superset_dataset', 'metabase_model', 'metabase_card', 'looker_view'];

/** Selects each of some readers with what has code for it. The columns are `reader` and `holder`. */
export function codeHolders(readerIds: Sql): Sql {
  // dbt pastes an ephemeral model's code into that of its readers.
  return sql`
    WITH RECURSIVE near (reader, holder) AS (
      SELECT id, unnest(ARRAY[id, parent_id] || ARRAY(
        SELECT from_id FROM edge
        WHERE to_id IN (resource.id, parent_id) AND kind = 'definition' AND closed_revision IS NULL))
      FROM resource WHERE id IN (${readerIds})
      UNION
      SELECT reader, from_id FROM near, LATERAL (
        SELECT from_id FROM edge JOIN resource ON id = from_id
        WHERE to_id = holder AND kind = 'lineage' AND closed_revision IS NULL
          AND type = 'dbt_model' AND properties ->> 'materialized' = 'ephemeral' OFFSET 0) AS pasted
    )
    SELECT reader, holder FROM near WHERE holder IS NOT NULL`;
}

/** Selects the ids of the resources whose code a run changes. */
export function rewritten(runId: number): Sql {
  return sql`
    SELECT resource_id FROM run_change
    WHERE run_id = ${runId} AND edge_kind IS NULL AND change = 'CHANGED'
      AND detail -> 'properties' ?| ${CODE}::text[]`;
}

/** Selects the ids of the resources that a run's problems name, where those meet a condition. */
export function warnedOf(runId: number, condition: Sql): Sql {
  return sql`
    SELECT resource.id FROM run_problem JOIN resource ON resource.uri = run_problem.uri COLLATE "C"
    WHERE run_id = ${runId} AND ${condition}`;
}

/** The condition that some code has a name as a whole word, in any letter case. */
export function namesWord(code: Sql, name: Sql): Sql {
  const escaped = sql`regexp_replace(${name}, ${'[ -/:-@[-^{-~]'}, ${'\\\\\\&'}, 'g')`;
  return sql`(${code}) COLLATE "default" ~* ('(^|\\W)' || ${escaped} || '(\\W|$)')`;
}

/**
 * Returns how a dry run would change the edges among the resources that its breaking changes reach,
 * or undefined if it would leave them as they are.
 *
 * An edge that the run removes is cut only if its reader was mended, and no person has added it. SQL
 * that nobody touched also loses its edge when the column that it names goes. Such SQL fails as a
 * whole, so the lost column then leads to the reader's whole table. So does one that a view outside the
 * run still names.
 */
export async function findRewiring(
  graph: GraphReader,
  runId: number,
  reached: IdSet,
  { removedIds, retypedIds }: Record<'removedIds' | 'retypedIds', Set<number>>,
): Promise<Rewiring | undefined> {
  const [froms, tos] = await readPairs(
    graph.primary,
    sql`SELECT resource_id, to_id FROM (${planned(runId, 'REMOVED')}) AS it
        WHERE resource_id IS NOT NULL AND to_id IS NOT NULL
        EXCEPT SELECT from_id, to_id FROM edge WHERE closed_revision IS NULL AND declarer_id = ${BY_EDIT}`,
  );
  graph.budget.hold(froms.length * BYTES.item);
  const lost = [...froms]
    .map((from, i) => ({ from, to: tos[i] }))
    .filter(({ from, to }) => reached.has(from) && reached.has(to));
  const readers = await judgeReaders(graph, runId, [...new Set(lost.map(({ to }) => to))]);

  const added = (await findAddedEdges(graph, runId)).concat(
    (await findStillNamed(graph, runId, removedIds)).filter(({ fate }) => fate === 'breaks'),
  );
  const cut = new Set<string>();
  for (const { from, to } of lost) {
    const { isMended, failingTableId } = readers.get(to)!;
    if (isMended) cut.add(`${from} ${to}`);
    else if (failingTableId && removedIds.has(from)) added.push({ from, to: failingTableId });
  }
  const restored = retypedIds.size > 0 ? await findRestored(graph, runId) : new Set<number>();
  if (cut.size + restored.size === 0 && !added.some(({ from }) => reached.has(from)))
    return undefined;
  const addedFrom = groupBy(added, ({ from }) => from);
  return {
    isCut: (from, to) => cut.has(`${from} ${to}`) || (retypedIds.has(from) && restored.has(to)),
    addedFrom: (id) => addedFrom.get(id)?.map(({ to }) => to) ?? [],
  };
}

async function findRestored(graph: GraphReader, runId: number): Promise<Set<number>> {
  const ids = await readIds(graph.primary, warnedOf(runId, sql`code = ${TYPE_RESTORED}`));
  graph.budget.hold(ids.length * BYTES.value);
  return new Set(ids);
}

interface Naming {
  from: number;
  to: number;
  /**
   * A table that stores its rows, and whose code another source has, `stalls`: it stays, and cannot be
   * built again. A BI tool's dataset `mayBreak`.
   */
  fate: 'breaks' | 'stalls' | 'mayBreak';
}

/**
 * Pairs each removed column with the tables whose SQL keeps its edge from it, and has its name. A
 * reader that has it only through a star, or by an edge that a person added, loses it in turn.
 */
export async function findStillNamed(
  graph: GraphReader,
  runId: number,
  removedIds: Set<number>,
): Promise<Naming[]> {
  const ways: Naming[] = [];
  const lost = new Set(removedIds);
  for (let ids = [...lost]; ids.length > 0;) {
    const uses = await graph.list<Naming & { id: number; isNamed: boolean | null }>(
      sql`
        WITH kept AS (
          SELECT DISTINCT from_id, to_id, source.name, reader.parent_id,
                 lower(source.name) = lower(reader.name) OR reader.type NOT IN ('column', 'tableau_field')
                   OR scope_id = ${BY_EDIT} AS may_be_unnamed
          FROM edge JOIN resource AS source ON source.id = from_id
          JOIN resource AS reader ON reader.id = to_id
          WHERE from_id = ANY(${ids}) AND kind = 'field' AND closed_revision IS NULL
            AND source.type = 'column' AND reader.type = ANY(${FIELD_TYPES}) AND source.parent_id <> reader.parent_id
            AND (SELECT type FROM resource WHERE id = reader.parent_id) = ANY(${[...RUN_WHOLE, ...MAY_RUN_WHOLE]})
            AND ((from_id, to_id) IN (SELECT resource_id, to_id FROM (${planned(runId, 'REMOVED')}) AS it
                 WHERE resource_id IS NOT NULL AND to_id IS NOT NULL)) IS NOT TRUE
        )
        SELECT from_id AS from, to_id AS id, kept.parent_id AS to,
               bool_or(NOT may_be_unnamed OR ${namesWord(sql`code`, sql`kept.name`)}) AS "isNamed",
               CASE
                 WHEN (SELECT type FROM resource WHERE id = kept.parent_id) = ANY(${MAY_RUN_WHOLE}) THEN 'mayBreak'
                 WHEN (SELECT properties ->> 'subtype' FROM resource WHERE id = kept.parent_id) = 'base_table'
                   AND NOT EXISTS (
                     SELECT FROM observation JOIN scope ON scope.id = scope_id
                     WHERE resource_id = ANY(array_agg(near.holder)) AND properties ?| ${CODE}::text[]
                       AND source_id = (SELECT source_id FROM run WHERE id = ${runId})) THEN 'stalls'
                 ELSE 'breaks' END AS fate
        FROM kept JOIN (${codeHolders(sql`SELECT parent_id FROM kept`)}) AS near ON reader = kept.parent_id,
          LATERAL (
            SELECT coalesce(properties ->> 'compiled_code', properties ->> 'raw_code',
                            properties ->> 'qualified_code') AS code
            FROM resource WHERE id = holder) AS holder
        WHERE code <> '' GROUP BY 1, 2, 3`,
      graph.primary,
    );
    ids = [];
    for (const { id, isNamed, ...naming } of uses.filter((it) => !removedIds.has(it.id))) {
      if (isNamed) ways.push(naming);
      else if (!lost.has(id)) ids.push(id);
      lost.add(id);
    }
  }
  return ways;
}

/** Selects the lineage and field edges that a run adds, or removes. */
export function planned(runId: number, change: 'ADDED' | 'REMOVED'): Sql {
  return sql`
    SELECT resource_id, to_id, detail FROM run_change
    WHERE run_id = ${runId} AND edge_kind IN ('lineage', 'field') AND change = ${change}`;
}

interface Reader {
  id: number;
  isMended: boolean;
  /** The table that it is a column of, if that table's SQL names a column that would not exist. */
  failingTableId: number | null;
}

async function judgeReaders(
  graph: GraphReader,
  runId: number,
  ids: number[],
): Promise<Map<number, Reader>> {
  if (ids.length === 0) return new Map();
  const hasWarning = (codes: Sql): Sql => sql`bool_or(holder.id IN (${warnedOf(runId, codes)}))`;
  // The analyser looks for a column that has gone in any table whose columns it does not know. An edge
  // from such a guess mends nothing.
  const newlyFed = sql`
    SELECT to_id FROM (${planned(runId, 'ADDED')}) AS it LEFT JOIN resource ON id = resource_id
    WHERE observed OR coalesce(uri, detail ->> 'uri') IN (
      SELECT coalesce(uri, detail ->> 'uri') FROM run_change LEFT JOIN resource ON id = resource_id
      WHERE run_id = ${runId} AND edge_kind IS NULL AND change = 'ADDED')`;
  const judged = sql`
    SELECT resource.id, CASE WHEN fails AND type = 'column' THEN parent_id END AS "failingTableId",
           NOT fails AND (NOT has_code OR (is_edited AND NOT is_doubtful)
             OR (resource.id IN (${newlyFed})) IS TRUE) AS "isMended"
    FROM (
      SELECT reader, bool_or(coalesce(properties ->> 'raw_code', properties ->> 'qualified_code', '') <> '') AS has_code,
             bool_or(holder.id IN (${rewritten(runId)})) AS is_edited,
             ${hasWarning(sql`code = 'SQL_UNKNOWN_COLUMN'`)} AS fails,
             ${hasWarning(sql`starts_with(code, 'SQL_')`)} AS is_doubtful
      FROM (${codeHolders(sql`SELECT unnest(${ids}::int[])`)}) AS code
      JOIN resource AS holder ON holder.id = code.holder
      GROUP BY reader
    ) AS code JOIN resource ON id = reader`;
  const readers = await graph.list<Reader>(judged, graph.primary);
  return new Map(readers.map((reader) => [reader.id, reader]));
}

/** A resource's id or, if only the dry run has named it, its URI. */
type End = number | string;

/** Returns the new ways between existing resources, whether direct or through new ones, unless hidden. */
async function findAddedEdges(
  graph: GraphReader,
  runId: number,
): Promise<{ from: number; to: number }[]> {
  // A new column has no edits of its own, and is hidden with its table.
  const orTable = (id: Sql, key: string): Sql => sql`coalesce(${id}, (
    SELECT id FROM resource
    WHERE uri = substring(detail ->> ${key}::text FROM '^(.+)[.]column[.]') COLLATE "C"), 0)`;
  const edges = await graph.list<{ from: End; to: End }>(
    sql`
      WITH pairs AS MATERIALIZED (${editedPairs(sql`SELECT * FROM edge_edit`)})
      SELECT coalesce(to_jsonb(resource_id), detail -> 'uri') AS from,
             coalesce(to_jsonb(to_id), detail -> 'toUri') AS to
      FROM (${planned(runId, 'ADDED')}) AS it
      WHERE NOT EXISTS (SELECT FROM pairs) OR NOT (
        SELECT ${isHidden(sql`pairs`, sql`ends.up`, sql`ends.down`)} FROM (
          SELECT ${orTable(sql`resource_id`, 'uri')} AS up, ${orTable(sql`to_id`, 'toUri')} AS down
          OFFSET 0) AS ends)`,
    graph.primary,
  );
  const edgesInto = groupBy(edges, ({ to }) => to);
  const ways: { from: number; to: number }[] = [];
  for (const to of edgesInto.keys()) {
    if (typeof to !== 'number') continue;
    if (graph.deadline.needsPause) await graph.deadline.pause();
    const inputs = new Set(edgesInto.get(to)!.map(({ from }) => from));
    for (const from of inputs) {
      if (typeof from === 'number') ways.push({ from, to });
      else for (const edge of edgesInto.get(from) ?? []) inputs.add(edge.from);
    }
    graph.budget.hold(inputs.size * BYTES.item);
  }
  return ways;
}
