import { sql, type Sql } from '../../db/sql';
import { counterpartPairs } from '../../model/counterparts';
import type { Ids } from '../../model/IdSet';
import { isAmong } from '../../model/idsInSql';
import { BYTES } from '../Budget';
import type { GraphReader } from '../GraphReader';
import { viewOf } from '../timeframe';
import { type Pairs, readPairs } from './readPairs';

/** Knows, for the resources that it has loaded, which dbt nodes and tables are one thing. */
export class Counterparts {
  private readonly tables = new Map<number, number>();
  private readonly nodes = new Map<number, number[]>();

  constructor(private readonly graph: GraphReader) {}

  async load(all: Ids): Promise<this> {
    const ids = await this.withDefinitions(all);
    if (ids.length === 0) return this;
    const [nodeIds, theirTables] = await this.read(isAmong(sql`node_id`, ids));
    nodeIds.forEach((id, i) => {
      this.tables.set(id, Math.min(theirTables[i], this.tables.get(id) ?? Infinity));
    });
    const unread = ids.map((id) => this.shownAs(id)).filter((id) => !this.nodes.has(id));
    for (const id of unread) this.nodes.set(id, []);
    const [theirNodes, tableIds] = await this.read(isAmong(sql`table_id`, unread));
    tableIds.forEach((id, i) => this.nodes.get(id)!.push(theirNodes[i]));
    return this;
  }

  /** The table of a dbt node, the table's column for a node's column, and otherwise the same id. */
  shownAs(id: number): number {
    return this.tables.get(id) ?? id;
  }

  /** A resource that is shown, and then the dbt nodes that it stands for. */
  partsOf(id: number): number[] {
    return [id, ...(this.nodes.get(id) ?? [])];
  }

  /** Leaves out what the index knows to define nothing and to have no definer. */
  private async withDefinitions(ids: Ids): Promise<number[]> {
    const index = this.graph.asOf ? undefined : await this.graph.session.index();
    if (!index) return [...ids];
    const { forward, backward } = index.edges.definition;
    return [...ids.filter((id) => forward.hasNeighbours(id) || backward.hasNeighbours(id))];
  }

  private async read(condition: Sql): Promise<Pairs> {
    const pairs = await readPairs(
      this.graph,
      sql`SELECT DISTINCT node_id, table_id FROM (${counterpartPairs(viewOf(this.graph))}) AS pair
          WHERE ${condition}`,
    );
    this.graph.budget.hold(pairs[0].length * BYTES.item);
    return pairs;
  }
}
