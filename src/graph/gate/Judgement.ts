import { z } from 'zod';
import { sql } from '../../db/sql';
import { UserError } from '../../model/errors';
import type { Problem } from '../../model/records';
import { batched, type GraphReader, rowsByKey } from '../GraphReader';
import { type ExplainedEffect, ImpactAnalysis } from '../impact/ImpactAnalysis';
import { Pager, type PageRequest } from '../paging';
import type { Connection } from '../resources/ResourceList';
import { PLACE_OF_PROBLEM, type StoredProblem, withPlace } from '../runs/listProblems';
import type { List, Run } from '../runs/runs';
import { readEql } from '../search/readEql';
import { type BreakingChange, findBreakingChanges } from './breakingChanges';
import { findOutsideEffects } from './outsideEffects';

/** How far back `impact.users` looks. */
const USAGE_DAYS = 30;

/**
 * The warnings after which the gate has still seen the whole change. Every other problem is a blind
 * spot, so that the code of a new connector, or of a user's own program, cannot go unreported.
 */
const HARMLESS_CODES = [
  'DUPLICATE_URI',
  'FOLDED_URI',
  'DUPLICATE_USAGE',
  'TEXT_REPLACED',
  'SQL_CONTINUED_SCOPE',
];

const pager = new Pager('breaking changes', z.tuple([z.string()]));

/**
 * The gate's judgement of a dry run: its stored changes, held against the graph as it is now.
 * Each part is worked out when it is first asked for. docs/gate.md states the rules.
 */
export class Judgement {
  private constructor(
    private readonly graph: GraphReader,
    private readonly runId: number,
    private readonly eql: string | undefined,
  ) {}

  static async of(graph: GraphReader, run: Run, eql?: string): Promise<Judgement> {
    requireFinishedDryRun(run);
    // Checked even when nothing changes, so that a mistake in the filter shows on the first day.
    await readEql(graph, eql);
    return new Judgement(graph, run.id, eql);
  }

  async outcome(): Promise<'PASSED' | 'FAILED'> {
    return (await this.failing({ first: 0 })).totalCount > 0 ? 'FAILED' : 'PASSED';
  }

  blindSpots(): Promise<Problem[]> {
    return loadBlindSpots(this.graph, this.runId);
  }

  impact(): Promise<ImpactAnalysis> {
    return loadImpact(this.graph, this.runId);
  }

  async failing(page: PageRequest): Promise<Connection<ExplainedEffect>> {
    return (await this.impact()).affected({ ...page, eql: this.eql });
  }

  async changes(page: PageRequest): Promise<List<BreakingChange[]>> {
    const [after = ''] = pager.start(page) ?? [];
    const all = await loadChanges(this.graph, this.runId);
    return this.graph.session.inTurn(async () => {
      const due = all.filter(({ uri }) => uri > after);
      const { items, pageInfo } = pager.cut(due, page.first, ({ uri }) => [uri]);
      this.graph.budget.load(items.length);
      return { nodes: items, pageInfo, totalCount: async () => all.length };
    });
  }
}

/** A run that was cut short must not pass for one that changes nothing, or only some things. */
function requireFinishedDryRun({ id, dryRun, status, refused, error }: Run): void {
  if (!dryRun) throw new UserError(`Run ${id} is not a dry run, and only those have a verdict.`);
  if (status === 'SUCCEEDED' || refused) return;
  throw new UserError(
    status === 'FAILED'
      ? `Dry run ${id} failed before it had worked out its changes. ${error}`
      : `Dry run ${id} has no verdict until it has finished.`,
    'CONFLICT',
  );
}

const loadChanges = oncePerRun(findBreakingChanges);

const loadImpact = oncePerRun(async (graph, runId) => {
  const changes = await loadChanges(graph, runId);
  const effects = await findOutsideEffects(graph, runId, changes);
  const changedIds = changes.map(({ id }) => id);
  return new ImpactAnalysis(graph, changedIds, effects, USAGE_DAYS);
});

/** Works on one run at a time, so that a list of runs needs the scratch memory of only one. */
function oncePerRun<Value>(
  work: (graph: GraphReader, runId: number) => Promise<Value>,
): (graph: GraphReader, runId: number) => Promise<Value> {
  return batched(async (graph, runIds: number[]) => {
    const values: Value[] = [];
    for (const runId of runIds) {
      if (graph.deadline.needsPause) await graph.deadline.pause();
      values.push(await work(graph, runId));
    }
    return values;
  });
}

const loadBlindSpots = batched(async (graph, runIds: number[]): Promise<Problem[][]> => {
  const problems = sql`
    SELECT problem.*, ${PLACE_OF_PROBLEM} FROM (
      SELECT run_id AS key, id, severity, code, message, index, file, line, uri FROM run_problem
      WHERE run_id = ANY(${runIds})
        AND (severity = 'ERROR' OR code <> ALL(${HARMLESS_CODES}))
    ) AS problem
    ORDER BY coalesce(index, -1), id`;
  const rows = await graph.list<StoredProblem & { key: number }>(problems, graph.primary);
  return rowsByKey(runIds, rows).map((own) => own.map(withPlace));
});
