import DataLoader from 'dataloader';
import type { Database, Queryable } from '../db/Database';
import { Deadline } from '../db/Deadline';
import { sql, type Sql } from '../db/sql';
import { UserError } from '../model/errors';
import type { Replica } from './Replica';
import type { AdjacencyIndex } from './walks/AdjacencyIndex';

/** What the requests of one server share. */
export interface GraphStore {
  /** The primary. Runs, sources and keys are always read here. */
  db: Database;
  replica?: Replica;
  index?: AdjacencyIndex;
  /** How long one request may read for. */
  timeoutSeconds: number;
}

export interface Revision {
  number: number;
  at: Date;
  /** Changes whenever the database may have been put back. Numbers rise only within one. */
  epoch: string;
  historySince: Date | null;
  catchUpFrom: number;
}

export const READ_REVISION = sql`
  SELECT number, at, history_since AS "historySince", catch_up_from AS "catchUpFrom",
         concat_ws(' ', extract(epoch FROM pg_postmaster_start_time()), pg_relation_filepath(tableoid))
           AS epoch
  FROM revision`;

/** One request's view of the graph, now or as of a moment, with the loaders that batch its reads. */
export class GraphReader implements Queryable {
  private readonly loaders = new Map<unknown, Map<string, unknown>>();
  private readonly pastViews = new Map<number, GraphReader>();
  private revisionRead?: Promise<Revision>;
  private replicaFits?: Promise<boolean>;

  constructor(
    readonly store: GraphStore,
    readonly asOf?: Date,
    /** Statements and batches heed it by themselves. Other long work must check it. */
    readonly deadline = new Deadline(store.timeoutSeconds),
  ) {}

  /** The past is a view over tombstones, which makes any statement look heavy. */
  query<Row>(statement: Sql): Promise<Row[]> {
    if (this.asOf) return this.heavyQuery(statement);
    return this.read((db) => db.query(statement, this.deadline));
  }

  heavyQuery<Row>(statement: Sql): Promise<Row[]> {
    return this.read((db) => db.heavyQuery(statement, this.deadline));
  }

  /** Read once, so that all the walks of a request agree. */
  revision(): Promise<Revision> {
    return (this.revisionRead ??= this.store.db
      .query<Revision>(READ_REVISION, this.deadline)
      .then(([row]) => row));
  }

  /** The view as of a moment. Without one, this view: `asOf` carries down through a query. */
  async at(asOf: Date | null | undefined): Promise<GraphReader> {
    if (!asOf) return this;
    const { historySince } = await this.revision();
    if (historySince && asOf < historySince) {
      throw new UserError(`History before ${historySince.toISOString()} has been pruned.`);
    }
    const view =
      this.pastViews.get(asOf.getTime()) ?? new GraphReader(this.store, asOf, this.deadline);
    this.pastViews.set(asOf.getTime(), view);
    return view;
  }

  /** This view's loader for one batch function and one set of arguments. */
  loader<Key, Args, Value>(load: BatchLoad<Key, Args, Value>, args: Args): DataLoader<Key, Value> {
    const byArgs = this.loaders.get(load) ?? new Map<string, unknown>();
    this.loaders.set(load, byArgs);
    const key = args === undefined ? '' : JSON.stringify(args);
    if (!byArgs.has(key)) {
      const loadInTime = async (keys: readonly Key[]): Promise<Value[]> => {
        this.deadline.check();
        return load(this, [...keys], args);
      };
      byArgs.set(key, new DataLoader(loadInTime));
    }
    return byArgs.get(key) as DataLoader<Key, Value>;
  }

  /** On the replica if it has everything that was acknowledged before this request began to read. */
  private async read<Rows>(send: (db: Database) => Promise<Rows>): Promise<Rows> {
    const { db, replica, index } = this.store;
    if (!replica || !(await (this.replicaFits ??= replica.isAt(this.revision())))) return send(db);
    // An index that has since moved on may have led to resources that the replica lacks.
    if (index?.isPast(await this.revision())) return send(db);
    return send(replica.db).catch(() => {
      this.replicaFits = Promise.resolve(false);
      return send(db);
    });
  }
}

export type BatchLoad<Key, Args, Value> = (
  graph: GraphReader,
  keys: Key[],
  args: Args,
) => Promise<Value[]>;
