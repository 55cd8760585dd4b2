import DataLoader from 'dataloader';
import type { Queryable } from '../db/Database';
import type { Deadline } from '../db/Deadline';
import type { PrismaClient } from '../db/generated/client';
import type { Snapshot } from '../db/Snapshot';
import { sql, type Sql } from '../db/sql';
import { UserError } from '../model/errors';
import { type Budget, BYTES } from './Budget';
import { ReadSession } from './ReadSession';
import type { ResourceNode } from './resources/ResourceNode';

type BatchLoad<Key, Args, Value> = (
  graph: GraphReader,
  keys: Key[],
  args: Args,
) => Promise<Value[]>;

type BatchOptions = Pick<DataLoader.Options<unknown, unknown>, 'batchScheduleFn' | 'cache'>;

const KEYS_PER_STATEMENT = 10_000;

/** One request's view of the graph, now or as of a moment, with the loaders that batch its reads. */
export class GraphReader implements Queryable {
  readonly deadline: Deadline;
  readonly budget: Budget;
  /** For runs, sources and other records that are not a part of the graph. */
  readonly primary: Snapshot;
  /** Those that this view has read, by id. */
  readonly resources = new Map<number, ResourceNode>();
  private readonly loaders = new Map<unknown, Map<string, unknown>>();
  private readonly pastViews = new Map<number, GraphReader>();

  constructor(
    readonly session: ReadSession,
    readonly asOf?: Date,
  ) {
    ({ deadline: this.deadline, budget: this.budget, primary: this.primary } = session);
  }

  query<Row>(statement: Sql): Promise<Row[]> {
    return this.session.read((snapshot) => snapshot.query(statement));
  }

  /** How many rows a statement selects. */
  async count(rows: Sql): Promise<number> {
    const statement = sql`SELECT count(*)::int FROM (${rows}) AS it`;
    return (await this.query<{ count: number }>(statement))[0].count;
  }

  prisma<Result>(read: (client: PrismaClient) => Promise<Result>): Promise<Result> {
    return this.session.read((snapshot) => snapshot.prisma(read));
  }

  /** For a statement whose rows are the items of lists. It takes no more than the budget has left. */
  async list<Row>(statement: Sql, from: Queryable = this): Promise<Row[]> {
    const rows = await from.query<Row>(sql`${statement} LIMIT ${this.budget.itemsLeft + 1}`);
    this.budget.load(rows.length);
    return rows;
  }

  /**
   * The same through the Prisma client, where `take` is the most rows to ask for. The client sends
   * each key as a parameter, and a statement can hold only so many, so the keys go in parts.
   */
  async findMany<Key, Row>(
    keys: Key[],
    find: (prisma: PrismaClient, keys: Key[], take: number) => Promise<Row[]>,
  ): Promise<Row[]> {
    const { budget } = this;
    const parts: Row[][] = [];
    for (let start = 0; start < keys.length; start += KEYS_PER_STATEMENT) {
      const part = keys.slice(start, start + KEYS_PER_STATEMENT);
      const most = Math.min(budget.itemsLeft, Math.floor(budget.bytesLeft / BYTES.prismaRow));
      const rows = await this.prisma((client) => find(client, part, most + 1));
      budget.load(rows.length);
      if (rows.length > most) budget.refuseAsTooLarge();
      parts.push(rows);
    }
    return parts.flat();
  }

  /**
   * Ends the reads and lets go of what they loaded. The view itself often outlives its request until
   * a full garbage collection, and each minor one would copy all of that meanwhile.
   */
  close(): void {
    this.session.close();
    for (const loaded of [this.loaders, this.resources, this.pastViews]) loaded.clear();
  }

  /** Ends these reads, and returns a view that opens at its first use, and so sees a write made by then. */
  afterWrite(): GraphReader {
    const { session } = this;
    session.close();
    return new GraphReader(new ReadSession(session.store, session.budget, session));
  }

  /** The view as of a moment. Without one, this view: `asOf` carries down through a query. */
  async at(asOf: Date | null | undefined): Promise<GraphReader> {
    if (!asOf) return this;
    const { historySince } = await this.primary.revision();
    if (historySince && asOf < historySince) {
      throw new UserError(`History before ${historySince.toISOString()} has been pruned.`);
    }
    const view = this.pastViews.get(asOf.getTime()) ?? new GraphReader(this.session, asOf);
    this.pastViews.set(asOf.getTime(), view);
    return view;
  }

  /** This view's loader for one batch function and one set of arguments. */
  loader<Key, Args, Value>(
    load: BatchLoad<Key, Args, Value>,
    args: Args,
    options?: BatchOptions,
  ): DataLoader<Key, Value> {
    const byArgs = this.loaders.get(load) ?? new Map<string, unknown>();
    this.loaders.set(load, byArgs);
    const key = args === undefined ? '' : JSON.stringify(args);
    if (!byArgs.has(key)) {
      const loadInTime = async (keys: readonly Key[]): Promise<Value[]> => {
        this.deadline.check();
        return load(this, [...keys], args);
      };
      byArgs.set(key, new DataLoader(loadInTime, options));
    }
    return byArgs.get(key) as DataLoader<Key, Value>;
  }
}

/**
 * Turns a read of many keys into a read of one. The calls that a request makes together, with equal
 * arguments, become one batch, so a query's shape and not its size sets the number of statements.
 */
export function batched<Value, Args = void, Key = number>(
  load: BatchLoad<Key, Args, Value>,
  options?: BatchOptions,
): (graph: GraphReader, key: Key, args: Args) => Promise<Value> {
  return (graph, key, args) => graph.loader(load, args, options).load(key);
}

/** For each key, in order, the rows that name it. */
export function rowsByKey<Key, Row extends { key: Key }>(keys: Key[], rows: Row[]): Row[][] {
  const groups = new Map<Key, Row[]>(keys.map((key) => [key, []]));
  for (const row of rows) groups.get(row.key)?.push(row);
  return keys.map((key) => groups.get(key)!);
}
