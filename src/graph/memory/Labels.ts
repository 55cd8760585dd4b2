import { LRUCache } from 'lru-cache';
import type { Queryable } from '../../db/Database';
import { sql, type Sql } from '../../db/sql';
import { FIELD_TYPES } from '../../model/kinds';
import { toIds } from '../walks/readPairs';

/** A URI and a name that take more than this together are left to Postgres. */
const MOST_BYTES = 400;

/** So many stay decoded, since dashboards ask for the same ones again and again. They take up to 10 MB. */
const DECODED = 10_000;

interface Label {
  uri: string;
  name: string;
}

/** The labels of some resources, end to end. Each is a URI, a zero and a name, or empty if too long. */
export interface LabelBytes {
  ids: Int32Array;
  lengths: Int32Array;
  bytes: Buffer;
}

/** Reads the rows of `resource` that `rows` selects. Fields are left out: they are most of a graph. */
export async function readLabels(db: Queryable, rows: Sql): Promise<LabelBytes> {
  const [{ ids, lengths, bytes }] = await db.query<Record<keyof LabelBytes, Buffer>>(sql`
    SELECT coalesce(string_agg(int4send(id), ''), '') AS ids,
           coalesce(string_agg(int4send(length(label)), ''), '') AS lengths,
           coalesce(string_agg(label, ''), '') AS bytes
    FROM (
      SELECT id, CASE WHEN octet_length(uri) + octet_length(name) <= ${MOST_BYTES}
        THEN convert_to(uri, 'UTF8') || decode('00', 'hex') || convert_to(name, 'UTF8')
        ELSE '' END AS label
      FROM (${rows}) AS resource WHERE type <> ALL(${FIELD_TYPES})
    ) AS it`);
  return { ids: toIds(ids), lengths: toIds(lengths), bytes };
}

/** The URI and the name of resources, as bytes outside the heap. One that changes afterwards moves to a map. */
export class Labels {
  static readonly EMPTY = Labels.of([], 0);

  private constructor(
    /** The label of an id runs from its offset to the next id's. */
    private readonly offsets: Uint32Array,
    private readonly bytes: Buffer,
    private readonly decoded: LRUCache<number, Label>,
    private readonly patched: ReadonlyMap<number, Label | undefined>,
  ) {}

  static of(parts: LabelBytes[], highestId: number): Labels {
    const offsets = new Uint32Array(highestId + 2);
    for (const { ids, lengths } of parts) ids.forEach((id, i) => (offsets[id + 1] = lengths[i]));
    for (let id = 1; id < offsets.length; id++) offsets[id] += offsets[id - 1];
    const all = Buffer.alloc(offsets[highestId + 1]);
    for (const { ids, lengths, bytes } of parts) {
      let end = 0;
      ids.forEach((id, i) => bytes.copy(all, offsets[id], end, (end += lengths[i])));
    }
    return new Labels(offsets, all, new LRUCache({ max: DECODED }), new Map());
  }

  /** Undefined for a long one. Do not ask for a field, which may have a label from before it was one. */
  get(id: number): Label | undefined {
    const { offsets, bytes, decoded, patched } = this;
    if (patched.size > 0 && patched.has(id)) return patched.get(id);
    let label = decoded.get(id);
    if (label || id + 1 >= offsets.length) return label;
    decoded.set(id, (label = decode(bytes, offsets[id], offsets[id + 1])));
    return label;
  }

  /** Returns a copy in which some resources are added or changed. */
  with({ ids, lengths, bytes }: LabelBytes): Labels {
    if (ids.length === 0) return this;
    const patched = new Map(this.patched);
    let end = 0;
    ids.forEach((id, i) => patched.set(id, decode(bytes, end, (end += lengths[i]))));
    return new Labels(this.offsets, this.bytes, this.decoded, patched);
  }
}

/** In two parts, since slices of one string are slower to count and to write out. */
function decode(bytes: Buffer, start: number, end: number): Label | undefined {
  if (start === end) return undefined;
  let cut = end - 1;
  while (bytes[cut] !== 0) cut--;
  return { uri: bytes.toString('utf8', start, cut), name: bytes.toString('utf8', cut + 1, end) };
}
