import { isDeepStrictEqual } from 'node:util';
import type { Queryable, Transaction } from '../../db/Database';
import type { SqlAnalyzer } from '../../sql/SqlAnalyzer';
import { readUploadRules } from '../records/UploadRules';
import { readTables } from './readTables';
import { scanView, type ScannedView } from './scanView';
import { solveViews } from './solveViews';
import { readEntangledViews, readPendingViews, type View } from './View';
import { writeInferences } from './writeInferences';

/** The database, or a transaction that already holds the write lock. */
export interface Writable extends Queryable {
  write<Result>(work: (tx: Transaction) => Promise<Result>): Promise<Result>;
}

/**
 * Analyses a part of the queue outside the write lock, and stores the results unless what they rest
 * on has changed meanwhile. Answers whether the queue held anything.
 */
export async function inferRound(db: Writable, analyzer: SqlAnalyzer): Promise<boolean> {
  const pending = await readPendingViews(db);
  if (pending.length === 0) return false;

  const { rewriteUri } = await readUploadRules(db, true);
  const scan = (views: View[]): Promise<ScannedView[]> =>
    Promise.all(views.map((view) => scanView(analyzer, view, rewriteUri)));
  const queued = await scan(pending);
  const reads = mentionedUris(queued);
  const entangled = await readEntangledViews(db, pending, reads);
  const scanned = [...queued, ...(await scan(entangled))];
  const uris = [...scanned.map(({ view }) => view.uri), ...mentionedUris(scanned)];
  const tables = await readTables(db, uris);
  const inferences = await solveViews(analyzer, scanned, tables);

  await db.write(async (tx) => {
    const unchanged =
      isDeepStrictEqual(await readPendingViews(tx), pending) &&
      isDeepStrictEqual(await readEntangledViews(tx, pending, reads), entangled) &&
      isDeepStrictEqual(await readTables(tx, uris), tables);
    if (unchanged) await writeInferences(tx, inferences);
  });
  return true;
}

function mentionedUris(views: ScannedView[]): string[] {
  return [...new Set(views.flatMap(({ mentions }) => mentions.map(({ uri }) => uri)))];
}
