import { hash } from 'node:crypto';
import { sql, type Sql } from '../../db/sql';
import { atPlace } from '../../model/places';
import type { Place, Problem } from '../../model/records';
import { toStorable } from '../../model/storableText';
import type { Check } from '../records/RecordChecker';
import type { PackedBatch, PackedClaims, Stretch } from './packBatch';

export interface StagedCheck extends Check {
  position: number;
  scopeId: number;
}

/** The statement that stages a batch. `place` selects its run's id and its first position. */
export function insertBatch(
  place: Sql,
  claims: PackedClaims,
  scopeIds: number[],
  usage: PackedBatch['usage'] = [],
  checks: StagedCheck[] = [],
): Sql {
  const split = (lines: string): Sql => sql`string_to_array(${lines}, E'\\n', '')`;
  return sql`
    INSERT INTO staged_batch (
      run_id, first_position,
      positions, scope_ids, uris, spellings, hashes, bodies, parents, fingerprints,
      edge_positions, edge_kinds, edge_froms, edge_tos, edge_roles, edge_other_roles, edge_clauses,
      edge_transformations,
      hint_positions, hint_uris, hint_types, hint_names, hint_parents,
      usage_positions, usage_users, usage_resources, usage_times, usage_counts, checks)
    SELECT place.*,
      ${split(claims.positions)}::int[],
      ${`{${scopeIds}}`},
      ${split(claims.uris)},
      ${claims.spellings},
      ${split(claims.hashes)}::uuid[],
      ${split(claims.bodies)},
      ${split(claims.parents)},
      ${split(claims.fingerprints)}::uuid[],

      ${split(claims.edgePositions)}::int[],
      ${split(claims.edgeKinds)}::edge_kind[],
      ${split(claims.edgeFroms)},
      ${split(claims.edgeTos)},
      ${claims.edgeRoles},
      ${split(claims.edgeOtherRoles)}::jsonb[],
      ${split(claims.edgeClauses)},
      ${split(claims.edgeTransformations)}::transformation[],

      ${split(claims.hintPositions)}::int[],
      ${split(claims.hintUris)},
      ${claims.hintTypes},
      ${claims.hintNames},
      ${split(claims.hintParents)},

      ${usage.map((it) => it.position)},
      ${usage.map((it) => it.user)},
      ${usage.map((it) => it.resource)},
      ${usage.map((it) => it.at.toISOString())},
      ${usage.map((it) => it.count)},

      ${checks.length > 0 ? JSON.stringify(checks.map(toCheckRow)) : null}
    FROM (${place}) AS place`;
}

function toCheckRow({ scopeId, ...check }: StagedCheck): object {
  return { ...check, scope_id: scopeId, name_hash: hash('sha256', check.name).slice(0, 32) };
}

/**
 * The statement that stores where a batch's records stood in the user's files, for the problems
 * that are found later and know only a position. `run` selects the run's id and the batch's first
 * position.
 */
export function insertPlaces(run: Sql, stretches: Stretch[]): Sql {
  const rows = JSON.stringify(stretches);
  return sql`
    INSERT INTO run_place (run_id, first_position, file, has_lines, shifts)
    SELECT run_id, first_position + start, file, has_lines, shifts
    FROM (${run}) AS batch (run_id, first_position),
      jsonb_to_recordset(${rows}::jsonb) AS stretch (start int, file text, has_lines boolean, shifts int[])`;
}

/** The statement that adds to a report. `place` selects its run's id and where indexes count from. */
export function insertProblems(place: Sql, found: Problem[]): Sql {
  const problems = found.map(ledByPlace);
  return sql`
    INSERT INTO run_problem (run_id, severity, code, message, index, file, line, uri)
    SELECT run_id, severity, code, message, first_position + index, file, line, uri
    FROM (${place}) AS place (run_id, first_position), unnest(
      ${problems.map((it) => it.severity)}::severity[],
      ${problems.map((it) => toStorable(it.code))}::text[],
      ${problems.map((it) => toStorable(it.message))}::text[],
      ${problems.map((it) => it.index)}::int[],
      ${problems.map((it) => it.file && toStorable(it.file))}::text[],
      ${problems.map((it) => it.line)}::int[],
      ${problems.map((it) => it.uri && toStorable(it.uri))}::text[]
    ) AS problem (severity, code, message, index, file, line, uri)`;
}

/** A message names its place. Of an array's items, only events come here without it. */
function ledByPlace(problem: Problem & Place): Problem {
  const { file, line, item, message } = problem;
  if (!file || !(line || item) || message.startsWith(file)) return problem;
  return atPlace(problem, problem, 'event');
}
