import DataLoader from 'dataloader';
import type { Database, Queryable } from '../db/Database';
import { sql, type Sql } from '../db/sql';
import { UserError } from '../model/errors';
import type { AdjacencyIndex } from './walks/AdjacencyIndex';

/** What the requests of one server share. */
export interface GraphStore {
  db: Database;
  index?: AdjacencyIndex;
}

export interface Revision {
  number: number;
  historySince: Date | null;
  catchUpFrom: number;
}

export const READ_REVISION = sql`
  SELECT number, history_since AS "historySince", catch_up_from AS "catchUpFrom" FROM revision`;

/** One request's view of the graph, now or as of a moment, with the loaders that batch its reads. */
export class GraphReader implements Queryable {
  private readonly loaders = new Map<unknown, Map<string, unknown>>();
  private readonly pastViews = new Map<number, GraphReader>();
  private revisionRead?: Promise<Revision>;

  constructor(
    readonly store: GraphStore,
    readonly asOf?: Date,
  ) {}

  query<Row>(statement: Sql): Promise<Row[]> {
    return this.store.db.query(statement);
  }

  /**
   * For a statement whose cost a user's filter decides. The planner's guesses for recursive ones
   * are high enough to set off JIT compilation, which takes longer than they do.
   */
  heavyQuery<Row>(statement: Sql): Promise<Row[]> {
    const begin = sql`BEGIN READ ONLY; SET LOCAL jit = off; SET LOCAL work_mem = '64MB'`;
    return this.store.db.transaction((tx) => tx.query<Row>(statement), begin);
  }

  /** Read once, so that all the walks of a request agree. */
  revision(): Promise<Revision> {
    return (this.revisionRead ??= this.query<Revision>(READ_REVISION).then(([row]) => row));
  }

  /** The view as of a moment. Without one, this view: `asOf` carries down through a query. */
  async at(asOf: Date | null | undefined): Promise<GraphReader> {
    if (!asOf) return this;
    const { historySince } = await this.revision();
    if (historySince && asOf < historySince) {
      throw new UserError(`History before ${historySince.toISOString()} has been pruned.`);
    }
    const view = this.pastViews.get(asOf.getTime()) ?? new GraphReader(this.store, asOf);
    this.pastViews.set(asOf.getTime(), view);
    return view;
  }

  /** This view's loader for one batch function and one set of arguments. */
  loader<Key, Args, Value>(load: BatchLoad<Key, Args, Value>, args: Args): DataLoader<Key, Value> {
    const byArgs = this.loaders.get(load) ?? new Map<string, unknown>();
    this.loaders.set(load, byArgs);
    const key = args === undefined ? '' : JSON.stringify(args);
    if (!byArgs.has(key)) {
      byArgs.set(key, new DataLoader((keys: readonly Key[]) => load(this, [...keys], args)));
    }
    return byArgs.get(key) as DataLoader<Key, Value>;
  }
}

export type BatchLoad<Key, Args, Value> = (
  graph: GraphReader,
  keys: Key[],
  args: Args,
) => Promise<Value[]>;
