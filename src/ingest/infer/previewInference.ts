import { hash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { Semaphore } from 'async-mutex';
import type { Queryable, Transaction } from '../../db/Database';
import { sql, type Sql } from '../../db/sql';
import type { Analyze } from '../../sql/SqlAnalyzer';
import { groupBy } from '../../util/lists';
import type { Ingest } from '../Ingest';
import type { OpenRun } from '../runs/runState';
import { storedCatalog } from './inferRound';
import { PreviewedLineage } from './PreviewedLineage';
import type { Overlay } from './readOverlay';
import type { KnownTable } from './readTables';
import { type Catalog, fitRound, inTurn, solveRound, VIEWS_PER_ROUND } from './solveRound';
import { combine, RoundTooLarge } from './solveViews';
import { keyOf, type View, type ViewKey } from './View';
import { planInferences, reportInferences } from './writeInferences';

/** Tells whether a preview is true of the graph as this transaction sees it, with this overlay. */
export type PreviewCheck = (tx: Queryable, overlay: unknown) => Promise<boolean>;

export interface Preview {
  run: OpenRun;
  overlay: Overlay;
  /** Aborts once the run has been ended. */
  ended: AbortSignal;
  /** Runs a transaction that adds to the run's report, and throws if the run has ended. */
  report(write: (tx: Transaction) => Promise<void>): Promise<void>;
}

/** All dry runs share one turn at large rounds, and take none of those that uploads have. */
const largeRounds = new Semaphore(1);

/**
 * Adds to a dry run's report what inference would, in the same rounds as a real run takes. The plan
 * and each round's columns are laid over the stored graph in memory, and the graph is not written.
 * No transaction stays open while SQL is analysed, so the reads may span revisions. They are
 * remembered, and the check that this returns repeats them at one.
 */
export async function previewInference(
  { db, analyzer }: Ingest,
  { run, overlay, ended, report }: Preview,
): Promise<PreviewCheck> {
  const reads: [Sql, string][] = [];
  const stored: Queryable = {
    async query<Row>(statement: Sql) {
      const rows = await db.heavyQuery<Row>(statement);
      reads.push([statement, digest(rows)]);
      return rows;
    },
  };
  const inferred = new Map<string, KnownTable[]>();
  const retired = new Set(overlay.retired);
  const lineage = new PreviewedLineage(stored, retired);
  const catalog = overlaid(await storedCatalog(stored), overlay, lineage, inferred);
  const positions = new Map(overlay.views.map((view) => [keyOf(view), view.position]));
  /** A view's depth is the number of rounds that led to it, each by queueing the next. */
  const queue = new Map<string, ViewKey & { depth: number }>();
  const enqueue = (keys: ViewKey[], depth: number): void => {
    for (const key of keys) {
      const id = keyOf(key);
      if (!retired.has(id) && !queue.has(id)) queue.set(id, { ...key, depth });
    }
  };
  enqueue(overlay.views.map(toKey), 0);
  enqueue(overlay.readers, 0);

  const analyze: Analyze = (request, signal) =>
    analyzer.preview(request, signal ? AbortSignal.any([signal, ended]) : ended);
  const previewRound = async (keys: ViewKey[], depth: number): Promise<void> => {
    ended.throwIfAborted();
    const round = await solveRound(catalog, analyze, keys);
    const views = [...round.inferences.keys()];
    const results = views
      .filter((view) => queue.has(keyOf(view)) || !round.bystanders.has(view))
      .map((view, index) => ({
        view,
        inference: round.inferences.get(view)!,
        entry: { runId: run.id, position: positions.get(keyOf(view)) ?? null },
        scopeId: view.inferredScopeId ?? -1 - index,
      }));
    const again = results.map(({ view }) => view.uri).filter((uri) => inferred.has(uri));
    await report(async (tx) => {
      if (again.length > 0) {
        await tx.execute(sql`
          DELETE FROM run_change WHERE run_id = ${run.id} AND detail ->> 'view' = ANY(${again})`);
      }
      await reportInferences(tx, await planInferences(tx, results), run, results);
    });

    const reshaped: string[] = [];
    for (const [uri, own] of groupBy(views, (view) => view.uri)) {
      const fresh = own.map((view) => round.inferences.get(view)!);
      const before = round.tables.get(uri);
      if (!isDeepStrictEqual(combine(before, fresh), combine(before))) reshaped.push(uri);
      inferred.set(
        uri,
        fresh.map(({ columns, incomplete }) => ({ columns, incomplete })),
      );
    }
    for (const view of views) lineage.record(toKey(view), round.inferences.get(view)!);
    if (reshaped.length > 0) enqueue(await lineage.readers(reshaped), depth + 1);
    for (const solved of [...keys, ...views]) queue.delete(keyOf(solved));
  };

  for (let most = VIEWS_PER_ROUND; queue.size > 0;) {
    const waiting = [...queue.values()];
    const [{ depth }] = waiting;
    // A round takes in whole cycles, so it queues only views downstream of its own. No chain of
    // rounds can then be longer than the views solved, and checking that makes the loop finite.
    if (depth > inferred.size + 1)
      throw new Error('The views of a dry run keep queueing each other.');
    const keys = fitRound(waiting, most);
    await inTurn(largeRounds, keys, () => previewRound(keys, depth)).catch((error) => {
      if (!(error instanceof RoundTooLarge) || keys.length === 1) throw error;
      most = Math.ceil(keys.length / 4);
    });
  }

  const expected = digest(overlay);
  return async (tx, current) => {
    if (digest(current) !== expected) return false;
    for (const [statement, seen] of reads) {
      if (digest(await tx.query(statement)) !== seen) return false;
    }
    return true;
  };
}

/** The stored graph with the plan laid over it, and over that the columns inferred so far. */
function overlaid(
  stored: Catalog,
  overlay: Overlay,
  lineage: PreviewedLineage,
  inferred: Map<string, KnownTable[]>,
): Catalog {
  const planned = new Map(overlay.views.map((view) => [keyOf(view), view]));
  const reshaped = new Map(overlay.reshaped.map((it) => [it.uri, it]));
  const childrenOf = groupBy(overlay.reshaped, (it) => it.parentUri);
  return {
    ...stored,
    async views(keys) {
      const unchanged = await stored.views(keys.filter((it) => !planned.has(keyOf(it))));
      return [...unchanged, ...keys.flatMap((it) => planned.get(keyOf(it)) ?? [])].sort(
        (a, b) =>
          Buffer.compare(Buffer.from(a.uri), Buffer.from(b.uri)) ||
          a.sourceId - b.sourceId ||
          a.scopeId - b.scopeId,
      );
    },
    viewsBetween: (uris, reads) => lineage.viewsBetween(uris, reads),
    async tables(uris) {
      const tables = await stored.tables(uris);
      const tableAt = (uri: string): KnownTable => {
        const { columns, incomplete } = tables.get(uri) ?? combine();
        const landed = {
          columns: [
            ...columns.filter((it) => !reshaped.has(it.uri)),
            ...(childrenOf.get(uri) ?? []).flatMap((it) => it.column ?? []),
          ],
          incomplete: reshaped.get(uri)?.incomplete ?? incomplete,
        };
        return combine(landed, inferred.get(uri));
      };
      return new Map(uris.map((uri) => [uri, tableAt(uri)]));
    },
  };
}

function toKey({ resourceId, scopeId, uri, sql }: View): ViewKey {
  return { resourceId, scopeId, uri, bytes: Buffer.byteLength(sql?.code ?? '') };
}

/** Leaves out resource ids, since those that a plan gives to new URIs shift with every upload. */
function digest(value: unknown): string {
  const json = JSON.stringify(value, (key, it) => (key === 'resourceId' ? undefined : it));
  return hash('sha256', json ?? '');
}
