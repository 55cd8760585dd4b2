import { FIELD_TYPES } from '../../db/fragments';
import { sql, type Sql } from '../../db/sql';
import { DROPPED_BY_SQL, TYPE_RESTORED, TYPE_UNVERIFIED } from '../../model/gateWarnings';
import { IdSet } from '../../model/IdSet';
import type { Problem } from '../../model/records';
import type { GraphReader } from '../GraphReader';
import { ANALYSES_PENDING, ANALYSES_SET_ASIDE } from '../ReadSession';
import { filterResources } from '../resources/filterResources';
import { PLACE_OF_PROBLEM, type StoredProblem, withPlace } from '../runs/listProblems';
import { readDoubts } from '../search/readEql';
import type { BreakingChange } from './breakingChanges';
import { findOutsideEffects } from './outsideEffects';
import { rewritten } from './plannedEdges';
import { findSuspects, type Suspect } from './suspects';

/**
 * The warnings after which the gate has still seen the whole change. Every other problem may be a
 * blind spot, so that the code of a new connector, or of a user's own program, cannot go unreported.
 */
const HARMLESS_CODES = [
  'DUPLICATE_URI',
  'FOLDED_URI',
  'DUPLICATE_USAGE',
  'TEXT_REPLACED',
  'SQL_CONTINUED_SCOPE',
  'DBT_NO_CATALOG',
  'DBT_COLUMN_NOT_FOUND',
  'DBT_INVALID_RESULT',
  'CHECK_WITHOUT_RESOURCE',
  'VIVIDIME_NAMESAKES',
  'PRIVILEGES_HIDDEN',
  'PART_NOT_READ',
  'MAPPING_UNUSED',
  'USAGE_NOT_READ',
  'LOOKER_MODEL_NOT_IMPORTED',
  'LOOKML_NO_HOST',
  'LOOKML_NOT_INCLUDED',
  'QUERIES_NOT_ANALYZED',
  DROPPED_BY_SQL,
  TYPE_RESTORED,
];

interface RunProblem extends StoredProblem {
  resourceId: number | null;
  parentId: number | null;
  /** Whether it is an error, concerns the whole run, or concerns code that the run changes. */
  isOfChange: boolean;
  /** Whether the run changes the edges into what it concerns. */
  isRewired: boolean;
}

/** Returns what kept the gate from seeing all that a dry run would break. */
export async function findBlindSpots(
  graph: GraphReader,
  runId: number,
  changes: BreakingChange[],
  eql: string | undefined,
): Promise<Problem[]> {
  const certain: Problem[] = [];
  const suspects: Suspect[] = [];
  const elsewhere = new Map<number, Problem>();
  for (const row of await readProblems(graph, runId)) {
    const { resourceId: id, parentId, isOfChange, isRewired, ...stored } = row;
    const problem = withPlace(stored);
    if (id && problem.code === TYPE_UNVERIFIED) {
      suspects.push({ id, parentId, isField: true, problem, harms: 'readers' });
    } else if (isOfChange) certain.push(problem);
    else if (id && isRewired)
      suspects.push({ id, parentId, isField: false, problem, harms: 'itself' });
    else if (id && !elsewhere.has(id)) elsewhere.set(id, problem);
  }
  const all = suspects.concat(await findSuspects(graph, runId, changes, elsewhere));
  const partly = all.filter(({ harms }) => harms === 'the rest');
  const others = all.filter(({ harms }) => harms !== 'the rest');
  const known = partly.length > 0 ? (await findOutsideEffects(graph, runId, changes)).ids : [];
  const reaching = [
    ...(await keepReaching(graph, runId, others, eql)),
    ...(await keepReaching(graph, runId, partly, eql, IdSet.of(known))),
  ];
  const lacking = changes.length > 0 ? await findLacking(graph, eql) : [];
  return [...certain, ...reaching, ...lacking];
}

/** How many of the source's runs are searched for a warning. Each may have had other scopes. */
const EARLIER_RUNS = 50;

/**
 * Trouble with code that the run leaves as it is does not hide what the run does. A statement of a
 * script that cannot be read leaves no trace in the run's changes, so it counts as changed unless a
 * real run has had the same warning. If it has no URI, that warning has a hash of its file.
 */
function readProblems(graph: GraphReader, runId: number): Promise<RunProblem[]> {
  const edited = sql`
    ${rewritten(runId)}
    UNION ALL SELECT resource_id FROM run_change
    WHERE run_id = ${runId} AND edge_kind IS NULL AND change <> 'CHANGED'`;
  const rewired = sql`
    SELECT CASE WHEN type = ANY(${FIELD_TYPES}) THEN parent_id ELSE id END
    FROM run_change JOIN resource ON id = to_id
    WHERE run_id = ${runId} AND edge_kind IN ('lineage', 'field')`;
  const gist = (row: Sql): Sql =>
    sql`concat(${row}.uri, ' ', regexp_replace(${row}.message, '(Line|column) \\d+', '', 'g'))`;
  const earlier = sql`
    SELECT ${gist(sql`run_problem`)} FROM run_problem WHERE starts_with(code, 'SQL_') AND run_id IN (
      SELECT id FROM run WHERE NOT dry_run AND status = 'SUCCEEDED'
        AND source_id = (SELECT source_id FROM run WHERE id = ${runId})
      ORDER BY id DESC LIMIT ${EARLIER_RUNS})`;
  const problems = sql`
    SELECT problem.*, ${PLACE_OF_PROBLEM}, resource.id AS "resourceId", parent_id AS "parentId",
           severity = 'ERROR' OR (resource.id IN (${edited})) IS TRUE
             OR (type = ANY(${FIELD_TYPES}) AND parent_id IN (${edited})) IS TRUE
             OR CASE WHEN starts_with(code, 'SQL_') AND problem.line IS NOT NULL AND index IS NULL
                  THEN ${gist(sql`problem`)} NOT IN (${earlier}) ELSE observed IS NOT TRUE END
             AS "isOfChange",
           (resource.id IN (${rewired})) IS TRUE AS "isRewired"
    FROM (
      SELECT run_id AS key, id AS place_in_run, severity, code, message, index, file, line, uri
      FROM run_problem
      WHERE run_id = ${runId} AND (severity = 'ERROR' OR code <> ALL(${HARMLESS_CODES}))
    ) AS problem
    LEFT JOIN resource ON resource.uri = problem.uri COLLATE "C"
    ORDER BY coalesce(index, -1), place_in_run`;
  return graph.list(problems, graph.primary);
}

/** Returns the problems of the suspects that would harm something in the filter, apart from `knownIds`. */
async function keepReaching(
  graph: GraphReader,
  runId: number,
  suspects: Suspect[],
  eql: string | undefined,
  knownIds = new IdSet(),
): Promise<Problem[]> {
  if (suspects.length === 0) return [];
  const causes = suspects.map((suspect) => ({ ...suspect, change: 'RETYPED' as const }));
  const harmed = suspects.filter(({ harms }) => harms === 'itself').map(({ id }) => id);
  const effects = (await findOutsideEffects(graph, runId, causes)).withCauses(harmed);
  const matching = await filterResources(graph, { eql }, async () => effects.ids);
  const guilty = new Set<number>();
  for (const { id, originId } of effects) {
    if (!knownIds.has(id) && (matching?.has(id) ?? true)) guilty.add(originId);
  }
  return [...new Set(suspects.filter(({ id }) => guilty.has(id)).map(({ problem }) => problem))];
}

/** Stored SQL that has not been analysed may read what changes, and the filter may ask for what nobody has sent. */
async function findLacking(graph: GraphReader, eql: string | undefined): Promise<Problem[]> {
  const { analysesPending, analysesSetAside } = await graph.primary.revision();
  const warnings = [
    ...(analysesPending ? [ANALYSES_PENDING] : []),
    ...(analysesSetAside ? [ANALYSES_SET_ASIDE] : []),
    ...new Map((await readDoubts(graph, eql)).map((doubt) => [doubt.code, doubt])).values(),
  ];
  return warnings.map(({ code, message }) => ({ severity: 'WARNING', code, message }));
}
