import { quote } from '../../model/errors';
import type { Warning } from '../Connector';
import { decode, RESOURCE_KINDS, UNKNOWN_KIND } from './codes';
import type { Repository, LineageRow, LineageTableName } from './tables';

export interface Resource {
  row: LineageRow<'RESOURCE'>;
  type: string;
  subtype?: string;
  upstream: Set<Resource>;
  downstream: Set<Resource>;
}

type RelationRow = LineageRow<'RELATION'>;

export const RELATION_TABLES = [
  'DASHBOARD_RELATION',
  'QUERY_RELATION',
  'EXPERIMENT_RELATION',
  'CONNECTION_RELATION',
  'RELATION',
] as const;

/** Vividime's resources, with the direct edges recovered from the closure that it stores. */
export class Graph {
  readonly resources = new Map<string, Resource>();
  readonly warnings: Warning[] = [];
  private readonly ancestors = new Map<Resource, Set<Resource>>();

  constructor(repository: Repository) {
    for (const row of repository.RESOURCE ?? []) {
      const { type, subtypes } = RESOURCE_KINDS[row.type] ?? UNKNOWN_KIND;
      const subtype = decode(row.detail_type, subtypes);
      this.resources.set(row.id, {
        row,
        type,
        subtype,
        upstream: new Set(),
        downstream: new Set(),
      });
    }
    const rows = RELATION_TABLES.flatMap((table) => repository[table] ?? []);
    for (const { id, child_id, upper_id, depend_id } of rows) {
      if (!child_id && !upper_id) this.link(id, depend_id);
      if (child_id) this.link(id, child_id);
      if (upper_id) this.link(upper_id, depend_id);
    }
    for (const row of rows) this.check(row);
  }

  /** All that a resource depends on, nearest first. */
  ancestorsOf(resource: Resource): Set<Resource> {
    let found = this.ancestors.get(resource);
    if (!found) {
      found = new Set(resource.upstream);
      for (const ancestor of found) for (const next of ancestor.upstream) found.add(next);
      this.ancestors.set(resource, found);
    }
    return found;
  }

  /** The path of a component holds its dashboard's id, and that of a statement its dataset's. */
  parentOf({ type, row }: Resource): Resource | undefined {
    const isContained = type === 'vividime_component' || type === 'vividime_statement';
    return isContained && row.path ? this.resources.get(row.path) : undefined;
  }

  statementOf(dataset: Resource): Resource | undefined {
    const statements = [...dataset.upstream].filter(({ type }) => type === 'vividime_statement');
    return statements.length === 1 ? statements[0] : undefined;
  }

  /** Looks up the resource that a row of another table names. */
  find(id: string, table: LineageTableName): Resource | undefined {
    const resource = this.resources.get(id);
    if (!resource) this.warnOfUnknownId(id, table);
    return resource;
  }

  warnOfUnknownId(id: string, table: LineageTableName): void {
    this.warnings.push({
      code: 'VIVIDIME_UNKNOWN_ID',
      message: `A row of LINEAGE_${table} is left out: nothing has the id ${quote(id)}.`,
    });
  }

  private link(readerId: string, readId: string): void {
    const [reader, read] = [this.resources.get(readerId), this.resources.get(readId)];
    if (!reader || !read || reader === read) return;
    reader.upstream.add(read);
    read.downstream.add(reader);
  }

  private check(row: RelationRow): void {
    const fault = this.faultOf(row);
    if (!fault) return;
    this.warnings.push({
      code: 'VIVIDIME_ROW_NOT_REPRODUCED',
      message: `Vividime says that ${quote(row.id)} depends on ${quote(row.depend_id)}, but ${fault}.`,
    });
  }

  private faultOf({ id, child_id, upper_id, depend_id }: RelationRow): string | undefined {
    const ids = [id, child_id, upper_id, depend_id];
    const unknown = ids.find((it) => it !== undefined && !this.resources.has(it));
    if (unknown) return `${quote(unknown)} is not in LINEAGE_RESOURCE`;
    const [from, to] = [child_id ?? id, upper_id ?? depend_id];
    if (from === to) return undefined;
    if (this.ancestorsOf(this.resources.get(from)!).has(this.resources.get(to)!)) return undefined;
    return `no rows lead from ${quote(from)} to ${quote(to)}`;
  }
}
