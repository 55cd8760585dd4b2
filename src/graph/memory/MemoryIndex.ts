import type { Database, Queryable } from '../../db/Database';
import { Deadline } from '../../db/Deadline';
import type { Snapshot } from '../../db/Snapshot';
import { sql, type Sql } from '../../db/sql';

/** What an index holds at exactly one revision. It never changes, so a request may keep it while it waits. */
interface Version<Content> extends Checkpoint {
  readonly epoch: string;
  readonly content: Content;
}

/** How far an index has read. */
export interface Checkpoint {
  readonly revision: number;
  readonly highestId: number;
}

/** How one index is read from Postgres. */
export interface Packer<Content> {
  /** `worn`, if it is given, holds the same revision, and may have parts worth keeping. */
  pack(db: Queryable, highestId: number, worn?: Content): Promise<Content>;
  /** Undefined if the changes are too many. */
  catchUp(db: Queryable, content: Content, since: Checkpoint): Promise<Content | undefined>;
  /** Whether it has changed enough to be packed again, while it goes on serving. */
  isWorn?(content: Content): boolean;
}

/** Past this many changes, packing afresh is quicker and smaller than patching. */
export const MOST_PATCHES = 50_000;
const LOAD_SECONDS = 3_600;

/**
 * Selects the rows of `resource` that have been added or updated. With OR in place of UNION ALL, or
 * without the order, a LIMIT could tempt the planner to search the whole table.
 */
export function changedSince({ revision, highestId }: Checkpoint): Sql {
  return sql`
    (SELECT * FROM resource WHERE id > ${highestId} ORDER BY id) UNION ALL
    (SELECT * FROM resource WHERE changed_revision > ${revision} AND (id <= ${highestId}) IS TRUE
     ORDER BY changed_revision)`;
}

/**
 * A part of the graph in memory. Postgres stays the only truth: a request gets the version at its own
 * snapshot's revision, made from an earlier one and what has changed between. Versions share their
 * packed arrays, so one costs only those changes.
 */
export class MemoryIndex<Content> {
  private versions?: { packed: Version<Content>; latest: Version<Content> };
  private loading?: Promise<void>;

  constructor(
    private readonly db: Database,
    private readonly packer: Packer<Content>,
    private readonly onError: (error: unknown) => void,
  ) {}

  get isLoaded(): boolean {
    return this.versions !== undefined;
  }

  /** Undefined while the index loads, and for a snapshot from before it was loaded. */
  async at(snapshot: Snapshot): Promise<Content | undefined> {
    const { number, epoch } = await snapshot.revision();
    const { versions } = this;
    if (versions?.packed.epoch !== epoch) return this.reload();
    const earlier = [versions.latest, versions.packed].find((it) => it.revision <= number);
    if (!earlier || earlier.revision === number) return earlier?.content;

    const version = await this.catchUp(earlier, snapshot);
    if (versions !== this.versions || number <= versions.latest.revision) return version?.content;
    return version ? (versions.latest = version).content : this.reload();
  }

  /** Catches up or loads ahead of need, so that no request has to. */
  async refresh(): Promise<void> {
    const content = await this.inSnapshot((snapshot) => this.at(snapshot));
    if (content && this.packer.isWorn?.(content)) this.load();
    await this.loading;
  }

  private reload(): undefined {
    this.versions = undefined;
    this.load();
  }

  private load(): void {
    this.loading ??= this.inSnapshot(async (snapshot) => {
      const worn = this.versions && (await this.at(snapshot));
      const checkpoint = await readCheckpoint(snapshot);
      const content = await this.packer.pack(snapshot, checkpoint.highestId, worn);
      return { ...checkpoint, content };
    })
      .then((packed) => void (this.versions = { packed, latest: packed }), this.onError)
      .finally(() => (this.loading = undefined));
  }

  /** Undefined if the changes are too many, or have been pruned. */
  private async catchUp(
    from: Version<Content>,
    snapshot: Snapshot,
  ): Promise<Version<Content> | undefined> {
    if ((await snapshot.revision()).catchUpFrom > from.revision) return undefined;
    const content = await this.packer.catchUp(snapshot, from.content, from);
    return content && { ...(await readCheckpoint(snapshot)), content };
  }

  private inSnapshot<Result>(read: (snapshot: Snapshot) => Promise<Result>): Promise<Result> {
    const snapshot = this.db.snapshot(new Deadline(LOAD_SECONDS));
    return read(snapshot).finally(() => snapshot.close());
  }
}

async function readCheckpoint(snapshot: Snapshot): Promise<Checkpoint & { epoch: string }> {
  const { number, epoch } = await snapshot.revision();
  const [{ highestId }] = await snapshot.query<{ highestId: number }>(
    sql`SELECT coalesce(max(id), 0) AS "highestId" FROM resource`,
  );
  return { epoch, revision: number, highestId };
}
