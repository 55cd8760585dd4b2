import { isDeepStrictEqual } from 'node:util';
import type { Semaphore } from 'async-mutex';
import type { Analyze } from '../../sql/SqlAnalyzer';
import type { Inference } from './inferClaims';
import type { KnownTable } from './readTables';
import { combine, RoundTooLarge, type ScannedView, scanView, solveViews } from './solveViews';
import { keyOf, type View, type ViewKey } from './View';

/** What inference reads: the stored graph, or the graph as a dry run would leave it. */
export interface Catalog {
  rewriteUri(uri: string): string;
  views(keys: ViewKey[]): Promise<View[]>;
  viewsBetween(uris: string[], reads: string[]): Promise<ViewKey[]>;
  countColumns(uris: string[]): Promise<number>;
  tables(uris: string[]): Promise<Map<string, KnownTable>>;
}

export interface Round {
  /** The views asked for, then those that had to be solved with them. */
  scanned: ScannedView[];
  /** The tables that the views asked for mention. */
  reads: string[];
  /** Every table that the results rest on, as it was read. */
  tables: Map<string, KnownTable>;
  inferences: Map<View, Inference>;
  /** Views that were not asked for and whose tables came out as they were. They have no news. */
  bystanders: Set<View>;
}

export const VIEWS_PER_ROUND = 2_000;
const SMALL_ROUND = { views: 20, bytes: 100_000 };
const BYTES_PER_ROUND = 4_000_000;
/** Of columns read, and of columns and edges found. */
const ITEMS_PER_ROUND = 200_000;

/** The first views of a queue that fit into one round. The very first always does. */
export function fitRound(keys: ViewKey[], most = VIEWS_PER_ROUND): ViewKey[] {
  let bytes = 0;
  return keys
    .slice(0, most)
    .filter((it, index) => (bytes += it.bytes) <= BYTES_PER_ROUND || !index);
}

/** Large rounds wait for one of `turns`, which bounds their memory. Small ones need none. */
export function inTurn(
  turns: Semaphore,
  keys: ViewKey[],
  round: () => Promise<void>,
): Promise<void> {
  const bytes = keys.reduce((sum, it) => sum + it.bytes, 0);
  const isSmall = keys.length <= SMALL_ROUND.views && bytes <= SMALL_ROUND.bytes;
  return isSmall ? round() : turns.runExclusive(round);
}

/**
 * Analyses views, holding no lock and no connection meanwhile. Throws RoundTooLarge if several views
 * turn out to need too much memory together.
 */
export async function solveRound(
  catalog: Catalog,
  analyze: Analyze,
  keys: ViewKey[],
): Promise<Round> {
  const scan = async (chosen: ViewKey[]): Promise<ScannedView[]> => {
    const views = await catalog.views(chosen);
    return Promise.all(views.map((view) => scanView(analyze, view, catalog.rewriteUri)));
  };
  const budget = keys.length > 1 ? ITEMS_PER_ROUND : Infinity;
  const asked = await scan(keys);
  const reads = mentionedUris(asked);
  const known = new Set(keys.map(keyOf));
  const between = await catalog.viewsBetween(
    keys.map(({ uri }) => uri),
    reads,
  );
  const others = between.filter((it) => !known.has(keyOf(it)));
  if (keys.length > 1 && fitRound(others).length < others.length) throw new RoundTooLarge();
  const joined = await scan(others);

  const scanned = [...asked, ...joined];
  const uris = [...new Set(scanned.flatMap(tablesOf))];
  if (keys.length > 1 && (await catalog.countColumns(uris)) > budget) throw new RoundTooLarge();
  const tables = await catalog.tables(uris);
  const { inferences, tableAt } = await solveViews(analyze, scanned, tables, budget);
  const isAsBefore = (uri: string): boolean =>
    isDeepStrictEqual(tableAt(uri), combine(tables.get(uri)));
  const bystanders = joined.filter((it) => tablesOf(it).every(isAsBefore));
  return {
    scanned,
    reads,
    tables,
    inferences,
    bystanders: new Set(bystanders.map((it) => it.view)),
  };
}

/** The tables whose columns a view's inference rests on, its own included. */
export function tablesOf({ view, mentions }: ScannedView): string[] {
  return [view.uri, ...mentions.map(({ uri }) => uri)];
}

function mentionedUris(views: ScannedView[]): string[] {
  return [...new Set(views.flatMap(({ mentions }) => mentions.map(({ uri }) => uri)))];
}
