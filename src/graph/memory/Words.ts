import type { Queryable } from '../../db/Database';
import { sql, type Sql } from '../../db/sql';
import { IdSet } from '../../model/IdSet';
import { readIds, toIds } from '../walks/readPairs';
import { changedSince, MOST_PATCHES, type Packer } from './MemoryIndex';
import { Postings } from './Postings';

/** A word of a search. */
export interface Term {
  /** In lower case, as the database folds it. */
  word: string;
  /** Whether it counts inside a longer word, or only at the start of one. */
  anywhere: boolean;
  /** Whole words that it may stand for. */
  corrections: string[];
}

/** As many as a smallint can number. */
const SEGMENT_IDS = 2 ** 15;
/** A segment is packed again once this share of its resources has changed. */
const WORN_SHARE = 0.01;
/** A longer name is not held, and is taken to have any word. */
const NAME_LENGTH = 200;

/** The words and the names of consecutive ids. */
interface Segment {
  count: number;
  words: Postings;
  names: Postings;
  nameLengths: Buffer;
}

/**
 * The word index: which resources have each word, and each name. It knows nothing of those that have
 * changed since it was packed. They are listed as `unsure`, for Postgres to decide.
 */
export class Words {
  constructor(
    readonly segments: Segment[],
    readonly unsure: number[],
  ) {}

  /** The resources, apart from the unsure, that have every term in some word. */
  find(terms: Term[]): Int32Array {
    return this.withAll(
      'words',
      terms.map(({ word, anywhere, corrections }) => [
        anywhere ? word : `\n${word}`,
        ...corrections.map((it) => `\n${it}\n`),
      ]),
    );
  }

  /** At least those whose name has every term, as it was typed or corrected. */
  findNamed(terms: Term[]): Int32Array {
    return this.withAll(
      'names',
      terms.map(({ word, corrections }) => [word, ...corrections, '\n\n']),
    );
  }

  /** Up to 255. */
  nameLengthOf(id: number): number {
    return this.segments[Math.floor(id / SEGMENT_IDS)].nameLengths[id % SEGMENT_IDS];
  }

  /** Each of `needs` lists texts of which a resource must have one. */
  private withAll(part: 'words' | 'names', needs: string[][]): Int32Array {
    const unsure = IdSet.of(this.unsure);
    const found = new Int32Array(this.segments.length * SEGMENT_IDS);
    const met = new Uint8Array(SEGMENT_IDS);
    let count = 0;
    this.segments.forEach((segment, index) => {
      met.fill(0);
      needs.forEach((texts, need) => {
        const meet = (offset: number): void => {
          if (met[offset] !== need) return;
          const id = index * SEGMENT_IDS + offset;
          if (++met[offset] === needs.length && !unsure.has(id)) found[count++] = id;
        };
        for (const text of texts) segment[part].forEachWith(text, meet);
      });
    });
    return found.slice(0, count);
  }
}

export const WORDS: Packer<Words> = {
  async pack(db, highestId, worn) {
    const segments: Segment[] = [];
    const changes = worn ? countChanges(worn) : [];
    const kept = new Set<number>();
    for (let index = 0; index * SEGMENT_IDS <= highestId; index++) {
      const segment = worn?.segments[index];
      if (segment && !isWorn(segment, changes[index])) kept.add(index);
      segments.push(kept.has(index) ? segment! : await readSegment(db, index * SEGMENT_IDS));
    }
    return new Words(
      segments,
      worn?.unsure.filter((id) => kept.has(Math.floor(id / SEGMENT_IDS))) ?? [],
    );
  },

  async catchUp(db, words, since) {
    const room = MOST_PATCHES - words.unsure.length;
    const ids = await readIds(
      db,
      sql`SELECT id FROM (${changedSince(since)}) AS it LIMIT ${room + 1}`,
    );
    if (ids.length > room) return undefined;
    return ids.length > 0
      ? new Words(words.segments, [...new Set([...words.unsure, ...ids])])
      : words;
  },

  isWorn: (words) =>
    countChanges(words).some((changes, index) => isWorn(words.segments[index], changes)),
};

function countChanges({ unsure }: Words): number[] {
  const counts: number[] = [];
  for (const id of unsure) {
    const index = Math.floor(id / SEGMENT_IDS);
    counts[index] = (counts[index] ?? 0) + 1;
  }
  return counts;
}

function isWorn(segment: Segment | undefined, changes = 0): boolean {
  return changes > WORN_SHARE * (segment?.count ?? 0);
}

async function readSegment(db: Queryable, start: number): Promise<Segment> {
  const select = (text: Sql): Sql => sql`
    SELECT ${text} COLLATE "C" AS text, (id - ${start})::int2 AS place FROM resource
    WHERE id >= ${start} AND id < ${start + SEGMENT_IDS}`;
  const words = await Postings.read(db, select(sql`unnest(words)`));
  const names = await Postings.read(
    db,
    select(
      sql`CASE WHEN length(name) <= ${NAME_LENGTH} THEN replace(lower(name), E'\\n', ' ') ELSE '' END`,
    ),
  );
  const [{ lengths }] = await db.query<{ lengths: Buffer }>(sql`
    SELECT coalesce(string_agg(int4send((id - ${start}) * 256 + least(length(name), 255)), ''), '') AS lengths
    FROM resource WHERE id >= ${start} AND id < ${start + SEGMENT_IDS}`);
  const nameLengths = Buffer.alloc(SEGMENT_IDS);
  for (const both of toIds(lengths)) nameLengths[both >> 8] = both & 255;
  return { count: lengths.length / 4, words, names, nameLengths };
}
