import { hash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { Queryable, Transaction } from '../../db/Database';
import { sql, type Sql } from '../../db/sql';
import { groupBy } from '../../util/lists';
import type { Ingest } from '../Ingest';
import type { OpenRun } from '../runs/runState';
import { storedCatalog } from './inferRound';
import type { Overlay } from './readOverlay';
import type { KnownTable } from './readTables';
import { inTurn } from './settleInference';
import { type Catalog, fitRound, solveRound, VIEWS_PER_ROUND } from './solveRound';
import { combine, RoundTooLarge } from './solveViews';
import { findReaders, keyOf, type ViewKey } from './View';
import { planInferences, reportInferences } from './writeInferences';

/** Tells whether a preview is true of the graph as this transaction sees it, with this overlay. */
export type PreviewCheck = (tx: Queryable, overlay: unknown) => Promise<boolean>;

export type InSnapshot = <Result>(work: (tx: Transaction) => Promise<Result>) => Promise<Result>;

/**
 * Adds to a dry run's report what inference would, in the same rounds as a real run takes. The plan
 * and each round's columns are laid over the stored graph in memory, and the graph is not written.
 * No transaction stays open while SQL is analysed, so the reads may span revisions. They are
 * remembered, and the check that this returns repeats them at one.
 */
export async function previewInference(
  { db, analyzer }: Ingest,
  run: OpenRun,
  overlay: Overlay,
  inSnapshot: InSnapshot,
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
  const catalog = overlaid(await storedCatalog(stored), overlay, inferred);
  const positions = new Map(overlay.views.map((view) => [keyOf(view), view.position]));
  const retired = new Set(overlay.retired);
  const queue = new Map<string, ViewKey>();
  const enqueue = (keys: ViewKey[]): void => {
    for (const key of keys) if (!retired.has(keyOf(key))) queue.set(keyOf(key), key);
  };
  enqueue(overlay.readers);
  enqueue(overlay.views.map((it) => ({ ...it, bytes: Buffer.byteLength(it.sql?.code ?? '') })));
  /** The views solved so far, by the tables that they mention. The graph lacks their new edges. */
  const solvedReaders = new Map<string, Map<string, ViewKey>>();

  const analyze = analyzer.newCaller();
  const previewRound = async (keys: ViewKey[]): Promise<void> => {
    const round = await solveRound(catalog, analyze, keys);
    const views = [...round.inferences.keys()];
    const results = views
      .filter((view) => queue.has(keyOf(view)) || !round.bystanders.has(view))
      .map((view, index) => ({
        view,
        inference: round.inferences.get(view)!,
        entry: { runId: run.id, position: positions.get(keyOf(view)) ?? null, earlierRunIds: [] },
        scopeId: view.inferredScopeId ?? -1 - index,
      }));
    const again = results.map(({ view }) => view.uri).filter((uri) => inferred.has(uri));
    await inSnapshot(async (tx) => {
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
    if (reshaped.length > 0) enqueue(await findReaders(stored, reshaped));
    for (const uri of reshaped) enqueue([...(solvedReaders.get(uri)?.values() ?? [])]);
    for (const { view, mentions } of round.scanned) {
      const key = queue.get(keyOf(view));
      queue.delete(keyOf(view));
      if (!key || !positions.has(keyOf(view))) continue;
      for (const { uri } of mentions) {
        solvedReaders.set(uri, (solvedReaders.get(uri) ?? new Map()).set(keyOf(view), key));
      }
    }
  };

  for (let most = VIEWS_PER_ROUND; queue.size > 0;) {
    const keys = fitRound([...queue.values()], most);
    await inTurn(keys, () => previewRound(keys)).catch((error) => {
      if (!(error instanceof RoundTooLarge)) throw error;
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
function overlaid(stored: Catalog, overlay: Overlay, inferred: Map<string, KnownTable[]>): Catalog {
  const planned = new Map(overlay.views.map((view) => [keyOf(view), view]));
  const retired = new Set(overlay.retired);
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
    async viewsBetween(uris, reads) {
      return (await stored.viewsBetween(uris, reads)).filter((it) => !retired.has(keyOf(it)));
    },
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

/** Leaves out resource ids, since those that a plan gives to new URIs shift with every upload. */
function digest(value: unknown): string {
  const json = JSON.stringify(value, (key, it) => (key === 'resourceId' ? undefined : it));
  return hash('sha256', json ?? '');
}
