import { setMaxListeners } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import { uriFault } from '../../model/uri';
import type { Analyze } from '../../sql/SqlAnalyzer';
import type { TableName } from '../../sql/types';
import { groupBy } from '../../util/lists';
import { findComponents } from './findComponents';
import { inferClaims, type Inference, NO_INFERENCE } from './inferClaims';
import type { KnownColumn, KnownTable } from './readTables';
import type { View } from './View';
import { ViewNames } from './ViewNames';

/** Views that are too large to be solved together. */
export class RoundTooLarge extends Error {}

/**
 * Analyses views that may read one another, upstream ones first. What was inferred for them before
 * is ignored and built up again from declared columns, or views in a cycle would go on confirming
 * each other's columns. Gives up once it has found more than `budget` columns and edges.
 */
export async function solveViews(
  analyze: Analyze,
  views: ScannedView[],
  stored: Map<string, KnownTable>,
  budget: number,
): Promise<{ inferences: Map<View, Inference>; tableAt(uri: string): KnownTable }> {
  const results = new Map<View, Inference>();
  const viewsOf = groupBy(views, ({ view }) => view.uri);
  const readings = views.flatMap((reader) => reads(reader).map((uri) => ({ reader, uri })));
  const readingsOf = groupBy(readings, ({ uri }) => uri);
  const tableAt = (uri: string, without?: string): KnownTable => {
    const own = viewsOf.get(uri)?.flatMap(({ view }) => results.get(view) ?? []);
    return combine(stored.get(uri), uri === without ? [] : own);
  };

  let found = 0;
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  const solve = async (it: ScannedView): Promise<Inference> => {
    const inference = await analyse(analyze, it, (uri) => tableAt(uri, it.view.uri), stop.signal);
    found += sizeOf(inference) - sizeOf(results.get(it.view));
    if (found > budget) stop.abort(new RoundTooLarge());
    stop.signal.throwIfAborted();
    return inference;
  };

  // Columns travel around a cycle one view a wave. They need not come to rest: views that select *
  // from each other can pass two orders of the same columns round for ever. So the waves are counted.
  // The count depends on the cycle alone, which keeps the result the same in any round.
  const solveComponent = async (uris: string[]): Promise<void> => {
    const members = new Set(uris.flatMap((uri) => viewsOf.get(uri)!));
    let wave = [...members];
    for (let left = 2 * members.size + 2; left > 0 && wave.length > 0; left--) {
      const inferences = await Promise.all(wave.map(solve));
      const before = new Map(wave.map(({ view }) => [view.uri, tableAt(view.uri)]));
      wave.forEach(({ view }, index) => results.set(view, inferences[index]));
      const readers = [...before]
        .filter(([uri, table]) => !isDeepStrictEqual(tableAt(uri), table))
        .flatMap(([uri]) => readingsOf.get(uri)?.map(({ reader }) => reader) ?? []);
      wave = [...new Set(readers)].filter((it) => members.has(it));
    }
  };

  const upstreamOf = (uri: string): string[] =>
    viewsOf
      .get(uri)!
      .flatMap(reads)
      .filter((it) => viewsOf.has(it));
  const solved = new Map<string, Promise<void>>();
  for (const uris of findComponents(viewsOf.keys(), upstreamOf)) {
    const upstream = uris.flatMap(upstreamOf).flatMap((uri) => solved.get(uri) ?? []);
    const solving = Promise.all(upstream).then(() => solveComponent(uris));
    for (const uri of uris) solved.set(uri, solving);
  }
  await Promise.all(solved.values());
  return { inferences: new Map(views.map(({ view }) => [view, results.get(view)!])), tableAt };
}

async function analyse(
  analyze: Analyze,
  { view: { uri }, names, mentions }: ScannedView,
  tableAt: (uri: string) => KnownTable,
  signal: AbortSignal,
): Promise<Inference> {
  if (!names) {
    const declared = tableAt(uri).columns.filter((it) => !it.inferred);
    return { ...NO_INFERENCE, declaredColumns: declared.map((it) => it.uri) };
  }
  const tables = new Map([uri, ...mentions.map((it) => it.uri)].map((it) => [it, tableAt(it)]));
  const schemas = mentions.map(({ name, uri }) => {
    const { columns, incomplete } = tables.get(uri)!;
    return { name, columns: columns.map((it) => it.name), partial: incomplete };
  });
  const script = await analyze({ ...names.request, schemas }, signal);
  return inferClaims(uri, script, names, (it) => tables.get(it) ?? combine());
}

/** A stored table, with `fresh` in place of what was inferred for it if it is being analysed. */
export function combine(stored?: KnownTable, fresh?: KnownTable[]): KnownTable {
  const kept = (stored?.columns ?? []).filter((it) => !fresh || !it.inferred);
  const all = [...(fresh ?? []).flatMap((it) => it.columns), ...kept];
  const columns = [...new Map(all.map((it) => [it.uri, it])).values()].sort(byOrdinalAndName);
  return { columns, incomplete: (fresh ?? [stored]).some((it) => it?.incomplete) };
}

function sizeOf({ claims }: Inference = NO_INFERENCE): number {
  return claims.length + (claims[0]?.edges.length ?? 0);
}

function byOrdinalAndName(a: KnownColumn, b: KnownColumn): number {
  return (a.ordinal ?? Infinity) - (b.ordinal ?? Infinity) || (a.name < b.name ? -1 : 1);
}

function reads({ view, mentions }: ScannedView): string[] {
  return mentions.map((it) => it.uri).filter((it) => it !== view.uri);
}

export interface ScannedView {
  view: View;
  /** Absent for a view without SQL. */
  names?: ViewNames;
  /** The tables that its SQL reads or writes. */
  mentions: { name: TableName; uri: string }[];
}

/** Reads a view's SQL without any schema, to learn whose columns a full analysis needs. */
export async function scanView(
  analyze: Analyze,
  view: View,
  rewriteUri: (uri: string) => string,
): Promise<ScannedView> {
  if (!view.sql) return { view, mentions: [] };
  const names = new ViewNames(view.uri, view.sql, rewriteUri);
  const mentions = (await analyze(names.request))
    .flatMap(({ tables, target }) => (target ? [...tables, target] : tables))
    .map((name) => ({ name, uri: names.uriOf(name) }));
  return { view, names, mentions: mentions.filter(({ uri }) => !uriFault(uri)) };
}
