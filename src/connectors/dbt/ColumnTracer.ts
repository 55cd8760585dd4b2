import type { SqlClause } from '../../model/records';
import { relationUri } from '../../model/uri';
import { findDialect } from '../../sql/dialects';
import type { SqlAnalyzer } from '../../sql/SqlAnalyzer';
import type { SourceColumn, TableName } from '../../sql/types';
import type { Warning } from '../Connector';
import { standInName } from './compiledSql';
import type { Column, Node, Project, Reference } from './Project';

/** What a query reads and returns, in terms of the project's nodes. */
export interface Trace {
  columns: Required<Pick<Column, 'name' | 'lineage'>>[];
  columnsComplete: boolean;
  references: Reference[];
  reads: Reference['owner'][];
}

/** Runs the SQL analyser for a node, over the columns that its parents are known to have. */
export class ColumnTracer {
  readonly warnings: Warning[] = [];
  private readonly nodesByKey: Map<string, Node>;

  constructor(
    private readonly project: Project,
    private readonly analyzer: SqlAnalyzer,
  ) {
    this.nodesByKey = new Map(project.nodes.map((node) => [this.keyOf(nameOf(node)), node]));
  }

  async trace(node: Node, sql: string): Promise<Trace | undefined> {
    const statements = await this.analyzer.analyze({
      sql,
      dialect: findDialect(this.project.platform.technology) ?? 'generic',
      defaultDatabase: node.manifest.database,
      schemas: [node, ...node.parents]
        .filter((read) => read.columnsComplete)
        .map((read) => ({
          name: nameOf(read),
          columns: [...read.columns.values()].map((column) => column.name),
        })),
    });
    for (const { code, message } of statements.flatMap((statement) => statement.problems)) {
      this.warnings.push({
        code,
        message: `${node.manifest.unique_id}: ${message}`,
        uri: node.uri,
      });
    }
    const query = statements.findLast((statement) => statement.kind === 'query');
    if (!query) return undefined;

    const refer = ({ table, column }: SourceColumn, clause: SqlClause): Reference[] =>
      this.resolve(table, node).map((owner) => ({ owner, column, clause }));
    return {
      columns: query.columns
        .filter((column) => column.named)
        .map(({ name, sources, traced }) => {
          const resolved = sources.flatMap((source) => refer(source, 'SELECT'));
          const lineage = {
            sources: resolved,
            traced: traced && resolved.length === sources.length,
          };
          return { name, lineage };
        }),
      columnsComplete: query.columnsComplete,
      references: query.references.flatMap((reference) => refer(reference, reference.clause)),
      reads: query.tables.flatMap((table) => this.resolve(table, node)),
    };
  }

  /** Of two nodes that define one table, the reader means the one that it depends on. */
  private resolve(name: TableName, reader: Node): Reference['owner'][] {
    const candidates = [...reader.parents, reader];
    const key = this.keyOf(name);
    const near = candidates.find((node) => this.keyOf(nameOf(node)) === key);
    if (near) return [near];
    // A bare name depends on the session's search path, which the manifest does not tell.
    if (name.length < 2 || isStandIn(name)) return [];
    const uri = this.keyOf(name.with(-2, this.project.mapSchema(name.at(-2)!)));
    return [this.nodesByKey.get(uri) ?? uri];
  }

  private keyOf(name: TableName): string {
    const [table, schema, database] = name.toReversed();
    return relationUri(this.project.platform, { database, schema, table });
  }
}

/** What compiled SQL calls a node. */
export function nameOf({ table, manifest }: Node): TableName {
  if (!table) return standInName(manifest.unique_id);
  return [table.database, table.schema, table.name].filter((part) => part !== undefined);
}

function isStandIn(name: TableName): boolean {
  return standInName(name.at(-1)!).join('.') === name.join('.');
}
