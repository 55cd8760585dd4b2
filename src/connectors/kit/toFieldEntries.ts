import type { SqlClause } from '../../model/records';
import { groupBy } from '../../model/groupBy';

export interface FieldEntry {
  uri: string;
  clauses: SqlClause[];
}

/** Uses of columns as `upstream_fields`: one entry for each column, with all its clauses. */
export function toFieldEntries(uses: { uri: string; clause: SqlClause }[]): FieldEntry[] {
  return [...groupBy(uses, ({ uri }) => uri)].map(([uri, ofColumn]) => ({
    uri,
    clauses: [...new Set(ofColumn.map(({ clause }) => clause))],
  }));
}
