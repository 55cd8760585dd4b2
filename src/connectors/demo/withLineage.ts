import type { Observation, RelationshipEntry, SqlClause } from '../../model/records';
import { SqlAnalyzer } from '../../sql/SqlAnalyzer';
import type { SourceColumn } from '../../sql/types';
import { DATABASE, PLATFORM, warehouseUri } from './demoNames';
import { DEMO_TABLES } from './demoTables';

/** States the lineage that the tables' SQL implies. */
export async function withLineage(observations: Observation[]): Promise<Observation[]> {
  const byUri = new Map(observations.map((it) => [it.uri, it]));
  const schemas = DEMO_TABLES.map(({ name, columns }) => ({
    name: [DATABASE, ...name.split('.')],
    columns: columns.split(', ').map((column) => column.split(' ')[0]),
  }));
  const analyzer = new SqlAnalyzer();
  for (const { name } of DEMO_TABLES.filter(({ sql }) => sql)) {
    const table = byUri.get(warehouseUri(name))!;
    const sql = table.properties.raw_code as string;
    const [statement] = await analyzer.analyze({ sql, dialect: PLATFORM.technology, schemas });
    table.relationships = {
      upstream: statement.tables.map((parts) => warehouseUri(parts.slice(1).join('.'))),
      upstream_fields: entries(statement.references),
    };
    for (const column of statement.columns) {
      byUri.get(warehouseUri(`${name}.${column.name}`))!.relationships = {
        upstream_fields: entries(column.sources.map((it) => ({ ...it, clause: 'SELECT' }))),
      };
    }
  }
  await analyzer.close();
  return observations;
}

function entries(references: (SourceColumn & { clause: SqlClause })[]): RelationshipEntry[] {
  const clauses = new Map<string, SqlClause[]>();
  for (const { table, column, clause } of references) {
    const uri = warehouseUri([...table.slice(1), column].join('.'));
    clauses.set(uri, [...(clauses.get(uri) ?? []), clause]);
  }
  return [...clauses].map(([uri, clauses]) => ({ uri, clauses }));
}
