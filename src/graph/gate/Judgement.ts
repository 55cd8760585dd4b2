import { z } from 'zod';
import { FIELD_TYPES } from '../../db/fragments';
import { sql } from '../../db/sql';
import { quote, UserError } from '../../model/errors';
import type { Problem } from '../../model/records';
import { batched, type GraphReader } from '../GraphReader';
import { type ExplainedEffect, ImpactAnalysis } from '../impact/ImpactAnalysis';
import { Pager, type PageRequest } from '../paging';
import { listResources } from '../resources/listResources';
import type { Connection, ResourceList } from '../resources/ResourceList';
import type { List, Run } from '../runs/runs';
import { readEql } from '../search/readEql';
import { inWindow } from '../timeframe';
import { readIds } from '../walks/readPairs';
import { findBlindSpots } from './blindSpots';
import { type BreakingChange, findBreakingChanges } from './breakingChanges';
import { findOutsideEffects } from './outsideEffects';
import { rewritten } from './plannedEdges';

/** How far back `impact.users` looks. */
const USAGE_DAYS = 30;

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
    await readEql(graph, eql, { strict: true });
    await warnOfIdleGate(graph, run, eql);
    return new Judgement(graph, run.id, eql);
  }

  async outcome(): Promise<'PASSED' | 'FAILED' | 'INCONCLUSIVE'> {
    if ((await this.failing({ first: 0 })).totalCount > 0) return 'FAILED';
    return (await this.blindSpots()).length > 0 ? 'INCONCLUSIVE' : 'PASSED';
  }

  blindSpots(): Promise<Problem[]> {
    return loadBlindSpots(this.graph, this.runId, this.eql);
  }

  /** The models, views and jobs whose code would change. */
  async rewritten(page: PageRequest): Promise<ResourceList> {
    const ids = await readIds(
      this.graph.primary,
      sql`SELECT id FROM resource
          WHERE id IN (${rewritten(this.runId)}) AND type <> ALL(${FIELD_TYPES})`,
    );
    return listResources(this.graph, { ...page, ids: [...ids] });
  }

  impact(): Promise<ImpactAnalysis> {
    return loadImpact(this.graph, this.runId, Boolean(this.eql?.trim()));
  }

  async failing(page: PageRequest): Promise<Connection<ExplainedEffect>> {
    return (await this.impact()).affected({ ...page, eql: this.eql });
  }

  async changes(page: PageRequest): Promise<List<BreakingChange[]>> {
    const [after = ''] = pager.start(page) ?? [];
    const all = await loadChanges(this.graph, this.runId);
    return this.graph.session.inTurn(async () => {
      const due = all.filter(({ uri }) => uri > after);
      const { items, pageInfo } = pager.cut(due, page, ({ uri }) => [uri]);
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

/** A misspelt source or filter makes a gate that can never fail. */
async function warnOfIdleGate(graph: GraphReader, run: Run, eql?: string): Promise<void> {
  const [{ isKnown }] = await graph.query<{ isKnown: boolean }>(sql`
    SELECT EXISTS (
      SELECT FROM scope WHERE source_id = ${run.sourceId}
        AND EXISTS (SELECT FROM observation WHERE scope_id = scope.id)) AS "isKnown"`);
  if (!isKnown) {
    const message =
      "The dry run's source has nothing stored, so there is little to compare it with. Check --source, or import production first.";
    graph.session.warn({ code: 'NOTHING_TO_COMPARE', message });
  }
  if (eql?.trim() && (await (await listResources(graph, { eql, first: 0 })).totalCount()) === 0) {
    const message = `No resource matches the filter ${quote(eql)}, so nothing can fail the gate.`;
    graph.session.warn({ code: 'NOTHING_MATCHES', message });
  }
}

const loadChanges = oncePerRun((graph, runId) => findBreakingChanges(graph, runId));

const loadImpact = oncePerRun(async (graph, runId, hasFilter: boolean) => {
  const changes = await loadChanges(graph, runId);
  const effects = await findOutsideEffects(graph, runId, changes);
  const changedIds = changes.map(({ id }) => id);
  // Without a filter, a pipeline's own reads would keep every column from being renamed.
  const used = hasFilter ? await findUsed(graph, changedIds) : [];
  return new ImpactAnalysis(graph, effects.withCauses(used), USAGE_DAYS);
});

/** A changed resource that people query is affected itself, since their queries break. */
async function findUsed(graph: GraphReader, changedIds: number[]): Promise<number[]> {
  const used = sql`
    SELECT DISTINCT resource_id FROM usage
    WHERE resource_id = ANY(${changedIds}) AND ${inWindow(graph, USAGE_DAYS)}`;
  return [...(await readIds(graph, used))];
}

const loadBlindSpots = oncePerRun(async (graph, runId, eql: string | undefined) =>
  findBlindSpots(graph, runId, await loadChanges(graph, runId), eql),
);

/** Works on one run at a time, so that a list of runs needs the scratch memory of only one. */
function oncePerRun<Value, Args = void>(
  work: (graph: GraphReader, runId: number, args: Args) => Promise<Value>,
): (graph: GraphReader, runId: number, args: Args) => Promise<Value> {
  return batched(async (graph, runIds: number[], args: Args) => {
    const values: Value[] = [];
    for (const runId of runIds) {
      if (graph.deadline.needsPause) await graph.deadline.pause();
      values.push(await work(graph, runId, args));
    }
    return values;
  });
}
