import { setImmediate } from 'node:timers/promises';
import type { Queryable } from '../../db/Database';
import { sql, type Sql } from '../../db/sql';
import type { EdgeKind } from '../../model/records';
import type { Direction } from '../walks/Adjacency';
import { joinPairs, type Pairs, toIds } from '../walks/readPairs';
import { type Alike, Hierarchy, readAlike } from './Hierarchy';
import { type LabelBytes, Labels, readLabels } from './Labels';
import { changedSince, MOST_PATCHES, type Packer } from './MemoryIndex';
import { PackedAdjacency } from './PackedAdjacency';

/** Memberships are few, and Postgres serves them. */
const KINDS = ['lineage', 'field', 'definition'] as const satisfies EdgeKind[];

type Kind = (typeof KINDS)[number];
type Edges = Record<Direction, PackedAdjacency>;

/** How resources are linked, and what each of them is. The adjacency index holds it for all of them. */
export interface Structure {
  readonly edges: Record<Kind, Edges>;
  readonly hierarchy: Hierarchy;
  readonly labels: Labels;
  /** How many edges and resources have changed since it was packed. */
  readonly patches: number;
}

const NONE: Edges = { forward: PackedAdjacency.EMPTY, backward: PackedAdjacency.EMPTY };
const NO_EDGES: Structure['edges'] = { lineage: NONE, field: NONE, definition: NONE };

/** It is read for this many ids at a time, to keep each reply and each pause small. */
const IDS_PER_READ = 50_000;

export const STRUCTURE: Packer<Structure> = {
  async pack(db, highestId) {
    const parts: Record<Kind, Pairs[]> = { lineage: [], field: [], definition: [] };
    const groups: Alike[][] = [];
    const labels: LabelBytes[] = [];
    for (let start = 0; start <= highestId; start += IDS_PER_READ) {
      const isRead = (id: Sql): Sql => sql`${id} >= ${start} AND ${id} < ${start + IDS_PER_READ}`;
      const resources = sql`SELECT * FROM resource WHERE ${isRead(sql`id`)}`;
      groups.push(await readAlike(db, resources));
      labels.push(await readLabels(db, resources));
      const rows = await db.query<{ kind: Kind; froms: Buffer; tos: Buffer }>(sql`
        SELECT kind, string_agg(int4send(from_id), '') AS froms, string_agg(int4send(to_id), '') AS tos
        FROM edge WHERE ${isRead(sql`to_id`)} AND kind <> 'membership' AND closed_revision IS NULL
        GROUP BY kind`);
      for (const { kind, froms, tos } of rows) parts[kind].push([toIds(froms), toIds(tos)]);
    }
    const edges = { ...NO_EDGES };
    for (const kind of KINDS) {
      const [froms, tos] = joinPairs(parts[kind].splice(0));
      const forward = await setImmediate(PackedAdjacency.of(froms, tos));
      edges[kind] = { forward, backward: await setImmediate(PackedAdjacency.of(tos, froms)) };
    }
    return {
      edges,
      hierarchy: Hierarchy.of(groups.flat(), highestId),
      labels: Labels.of(labels, highestId),
      patches: 0,
    };
  },

  async catchUp(db, structure, since) {
    const room = MOST_PATCHES - structure.patches;
    const changes = await readEdgeChanges(
      db,
      sql`
        SELECT kind, from_id, to_id, 1 AS change FROM edge
        WHERE opened_revision > ${since.revision} AND closed_revision IS NULL
        UNION ALL
        SELECT kind, from_id, to_id, -1 FROM edge
        WHERE closed_revision > ${since.revision} AND opened_revision <= ${since.revision}
        LIMIT ${room + 1}`,
    );
    if (changes.length > room) return undefined;
    const changed = sql`${changedSince(since)} LIMIT ${room + 1}`;
    const groups = await readAlike(db, changed);
    const count = groups.reduce((sum, { ids }) => sum + ids.length, changes.length);
    if (count > room) return undefined;
    return {
      edges: withChanges(structure.edges, changes),
      hierarchy: structure.hierarchy.with(groups),
      labels: groups.some(({ traits }) => !traits.isField)
        ? structure.labels.with(await readLabels(db, changed))
        : structure.labels,
      patches: structure.patches + count,
    };
  },
};

/** Holds only the edges that meet a condition and the rows of `resource` that are selected, and no labels. */
export async function readStructure(db: Queryable, edges: Sql, resources: Sql): Promise<Structure> {
  const changes = await readEdgeChanges(
    db,
    sql`SELECT kind, from_id, to_id, 1 AS change FROM edge WHERE closed_revision IS NULL AND (${edges})`,
  );
  const hierarchy = Hierarchy.EMPTY.with(await readAlike(db, resources));
  return { edges: withChanges(NO_EDGES, changes), hierarchy, labels: Labels.EMPTY, patches: 0 };
}

type EdgeChange = [kind: EdgeKind, from: number, to: number, change: number];

async function readEdgeChanges(db: Queryable, select: Sql): Promise<EdgeChange[]> {
  const [{ changes }] = await db.query<{ changes: EdgeChange[] }>(sql`
    SELECT coalesce(json_agg(json_build_array(kind, from_id, to_id, change)), '[]') AS changes
    FROM (${select}) AS edge`);
  return changes;
}

function withChanges(edges: Structure['edges'], changes: EdgeChange[]): Structure['edges'] {
  const patch = (kind: Kind): Edges => {
    const { forward, backward } = edges[kind];
    const own = changes.filter((it) => it[0] === kind);
    return {
      forward: forward.with(own.map(([, fromId, toId, change]) => [fromId, toId, change])),
      backward: backward.with(own.map(([, fromId, toId, change]) => [toId, fromId, change])),
    };
  };
  return { lineage: patch('lineage'), field: patch('field'), definition: patch('definition') };
}
