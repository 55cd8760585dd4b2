import { uriFault } from '../../model/uri';
import type { Analyze } from '../../sql/SqlAnalyzer';
import type { TableName } from '../../sql/types';
import type { View } from './View';
import { ViewNames } from './ViewNames';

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
