import { setImmediate } from 'node:timers/promises';
import { Mutex } from 'async-mutex';
import type { Queryable } from '../../db/Database';
import { sql } from '../../db/sql';
import { READ_REVISION, type Revision } from '../GraphReader';
import { edgeHeldAt } from '../timeframe';
import type { Adjacency, Direction, Route } from './Adjacency';
import { PackedAdjacency } from './PackedAdjacency';

type Kind = Route['kind'];

interface Snapshot {
  epoch: string;
  revision: number;
  patches: number;
  edges: Record<Kind, Record<Direction, PackedAdjacency>>;
}

/** Past this many changed edges, packing afresh is quicker and smaller than patching. */
const MOST_PATCHES = 50_000;
/** Edges are read for this many ids at a time, to keep each reply and each pause small. */
const IDS_PER_READ = 50_000;

/**
 * The lineage edges in memory. Postgres stays the only truth: each use names the revision that it
 * needs, and the index first catches up from the edges opened and closed since its own.
 */
export class AdjacencyIndex {
  private snapshot?: Snapshot;
  private highestRevision = 0;
  private loading?: Promise<void>;
  private readonly catchingUp = new Mutex();

  constructor(
    private readonly db: Queryable,
    private readonly onError: (error: unknown) => void,
  ) {}

  get ready(): boolean {
    return this.snapshot !== undefined;
  }

  /** Whether a walk may have used edges that are newer than this revision. */
  isPast({ number }: Revision): boolean {
    return this.highestRevision > number;
  }

  /** At this revision or a later one. Undefined while the index loads. */
  async adjacency({ kind, direction }: Route, revision: Revision): Promise<Adjacency | undefined> {
    await this.reach(revision);
    return this.snapshot?.edges[kind][direction];
  }

  /** Catches up or loads ahead of need, so that no request has to. */
  async refresh(): Promise<void> {
    const [revision] = await this.db.query<Revision>(READ_REVISION);
    await this.reach(revision);
    await this.loading;
  }

  private async reach(revision: Revision): Promise<void> {
    if (this.snapshot?.epoch !== revision.epoch) this.snapshot = undefined;
    // A load that ends while this waits may be at an earlier revision, hence the loop.
    while (this.snapshot && this.snapshot.revision < revision.number) {
      await this.catchingUp.runExclusive(() => this.catchUp(revision));
    }
    if (this.snapshot) return;
    this.loading ??= this.load()
      .catch(this.onError)
      .finally(() => (this.loading = undefined));
  }

  private async catchUp({ number: to }: Revision): Promise<void> {
    const { snapshot } = this;
    if (!snapshot || snapshot.revision >= to) return;
    const from = snapshot.revision;
    const room = MOST_PATCHES - snapshot.patches;
    type Change = [kind: Kind, from: number, to: number, change: number];
    const [{ pruned, changes }] = await this.db.query<{ pruned: boolean; changes: Change[] }>(sql`
      SELECT (SELECT catch_up_from > ${from} FROM revision) AS pruned,
             coalesce(json_agg(json_build_array(kind, from_id, to_id, change)), '[]') AS changes
      FROM (
        SELECT kind, from_id, to_id, 1 AS change FROM edge
        WHERE opened_revision > ${from} AND ${edgeHeldAt(to)}
        UNION ALL
        SELECT kind, from_id, to_id, -1 FROM edge
        WHERE closed_revision > ${from} AND closed_revision <= ${to} AND opened_revision <= ${from}
        LIMIT ${room + 1}
      ) AS edge`);
    if (pruned || changes.length > room) {
      this.snapshot = undefined;
      return;
    }
    for (const [kind, { forward, backward }] of Object.entries(snapshot.edges)) {
      const own = changes.filter((it) => it[0] === kind);
      forward.patch(own.map(([, fromId, toId, change]) => [fromId, toId, change]));
      backward.patch(own.map(([, fromId, toId, change]) => [toId, fromId, change]));
    }
    snapshot.patches += changes.length;
    snapshot.revision = this.highestRevision = to;
  }

  private async load(): Promise<void> {
    const [{ number, epoch }] = await this.db.query<Revision>(READ_REVISION);
    const [{ highestId }] = await this.db.query<{ highestId: number }>(
      sql`SELECT coalesce(max(id), 0) AS "highestId" FROM resource`,
    );
    const edges = {
      lineage: await this.loadKind('lineage', number, highestId),
      field: await this.loadKind('field', number, highestId),
    };
    this.snapshot = { epoch, revision: number, patches: 0, edges };
    this.highestRevision = number;
  }

  private async loadKind(
    kind: Kind,
    revision: number,
    highestId: number,
  ): Promise<Record<Direction, PackedAdjacency>> {
    const chunks: { froms: Buffer; tos: Buffer }[] = [];
    for (let start = 0; start <= highestId; start += IDS_PER_READ) {
      const [chunk] = await this.db.query<{ froms: Buffer; tos: Buffer }>(sql`
        SELECT coalesce(string_agg(int4send(from_id), ''), '') AS froms,
               coalesce(string_agg(int4send(to_id), ''), '') AS tos
        FROM edge WHERE to_id >= ${start} AND to_id < ${start + IDS_PER_READ}
          AND kind = ${kind} AND ${edgeHeldAt(revision)}`);
      chunks.push(chunk);
    }
    const froms = toIds(chunks.map((it) => it.froms));
    const tos = toIds(chunks.map((it) => it.tos));
    const forward = new PackedAdjacency(froms, tos);
    await setImmediate();
    return { forward, backward: new PackedAdjacency(tos, froms) };
  }
}

function toIds(chunks: Buffer[]): Int32Array {
  const bytes = Buffer.concat(chunks);
  const ids = new Int32Array(bytes.length / 4);
  for (let i = 0; i < ids.length; i++) ids[i] = bytes.readInt32BE(4 * i);
  return ids;
}
