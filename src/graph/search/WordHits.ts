import { sql, type Sql } from '../../db/sql';
import { type Ids, IdSet } from '../../model/IdSet';
import { isDense, lookUp, selectIds } from '../../model/idsInSql';
import { foldUri } from '../../model/uri';
import { BYTES } from '../Budget';
import type { GraphReader } from '../GraphReader';
import type { Hierarchy } from '../memory/Hierarchy';
import type { Term, Words } from '../memory/Words';
import { viewOf } from '../timeframe';
import type { Shortlist } from './Shortlist';

interface Query {
  text: string;
  terms: Term[];
  /** The condition that a row named `resource` has all the terms. */
  matches: Sql;
}

/** How many a first and a second shortlist take, at least. Postgres ranks a thousand in 3 ms. */
const SHORTLISTS = [250, 20_000];

/** The rank of what matches only in its URI or description, before the length of its name is added. */
const RANK_OUTSIDE_NAME = { other: 6_000, field: 7_000 };

/**
 * What the word index finds for a search. Postgres still tests and ranks the results. These spare it
 * the resources that cannot match and, for a page, those that cannot rank high enough.
 */
export class WordHits {
  /** Selects the ids that may match, unless they are too many to look up. */
  readonly candidates?: Sql;
  /** The query's condition, led by a quicker test where there are no candidates. */
  readonly matches: Sql;

  private constructor(
    private readonly graph: GraphReader,
    private readonly query: Query,
    private readonly words: Words,
    private readonly hierarchy: Hierarchy,
    private readonly sure: Int32Array,
  ) {
    this.matches = query.matches;
    if (isDense(sure)) {
      const possible = IdSet.of(sure);
      for (const id of words.unsure) possible.add(id);
      this.matches = sql`${possible.holds(sql`resource.id`)} AND ${query.matches}`;
    } else this.candidates = this.withUnsure(sure);
  }

  /** Undefined while an index loads, or if they are off. */
  static async find(graph: GraphReader, query: Query): Promise<WordHits | undefined> {
    const [words, index] = [await graph.session.words(), await graph.session.index()];
    if (!words || !index) return undefined;
    const sure = words.find(query.terms);
    graph.budget.hold((sure.length + words.unsure.length) * BYTES.comma);
    return new WordHits(graph, query, words, index.hierarchy, sure);
  }

  /** How many are observed, and of some types if those are given. */
  async count(types?: string[]): Promise<number> {
    const wanted = types && new Set(types);
    let count = 0;
    for (let i = 0; i < this.sure.length; i++) {
      const { observed, type } = this.hierarchy.traitsOf(this.sure[i]);
      if (observed && (!wanted || wanted.has(type))) count++;
    }
    if (this.words.unsure.length === 0) return count;
    const ofTypes = types ? sql`type = ANY(${types})` : sql`true`;
    const unsure = sql`
      SELECT FROM ${lookUp(this.withUnsure([]), viewOf({}))} AS resource
      WHERE observed AND ${ofTypes} AND ${this.query.matches}`;
    return count + (await this.graph.count(unsure));
  }

  /**
   * Longer and longer ones, while they leave out most of the matches. A `merged` result may go by
   * another URI than that of its match, so equal ranks are then taken whole.
   */
  async *shortlists(merged: boolean): AsyncGenerator<Shortlist> {
    const { sure, query } = this;
    if (sure.length < 8 * SHORTLISTS[0]) return;
    const { ranks, counts } = this.bestRanks();
    // The URI itself ranks first, whatever the name.
    const ofUri = sql`SELECT id FROM resource WHERE uri = ${foldUri(query.text)}`;
    let [worstRank, taken] = [RANK_OUTSIDE_NAME.other - 1, counts[0]];
    for (const size of SHORTLISTS) {
      while (taken < size && worstRank + 1 < counts.length) taken += counts[++worstRank];
      const fewest = merged ? taken : Math.max(taken - counts[worstRank], size);
      if (fewest > sure.length / 2) return;
      const better = withRanks(0, worstRank - 1, sure, ranks);
      const tied = withRanks(worstRank, worstRank, sure, ranks);
      const { ids, lastUri } = merged ? { ids: tied } : await this.firstByUri(tied, size);
      const limit = worstRank;
      yield {
        candidates: sql`${this.withUnsure(better.concat(ids))} UNION ALL ${ofUri}`,
        covers: ([rank, uri]) =>
          +rank < limit ||
          (+rank === limit && (!lastUri || Buffer.from(uri).compare(lastUri) <= 0)),
      };
    }
  }

  /** Equal ranks go by URI, and every table may have a column named `id`. */
  private async firstByUri(
    ids: number[],
    count: number,
  ): Promise<{ ids: number[]; lastUri?: Buffer }> {
    if (ids.length < 2 * count || ids.length * 100 < this.hierarchy.size) return { ids };
    const rows = await this.graph.query<{ id: number; uri: string }>(sql`
      SELECT id, uri FROM resource WHERE ${IdSet.of(ids).holds(sql`id`)} ORDER BY uri LIMIT ${count}`);
    return { ids: rows.map(({ id }) => id), lastUri: Buffer.from(rows.at(-1)!.uri) };
  }

  /** The best rank that each sure match could have, and how many have each. */
  private bestRanks(): { ranks: Uint16Array; counts: Int32Array } {
    const { sure, words, hierarchy } = this;
    const { field, other } = RANK_OUTSIDE_NAME;
    const named = IdSet.of(words.findNamed(this.query.terms));
    const [ranks, counts] = [new Uint16Array(sure.length), new Int32Array(field + 256)];
    for (let i = 0; i < sure.length; i++) {
      const id = sure[i];
      const base = hierarchy.traitsOf(id).isField ? field : other;
      counts[(ranks[i] = named.has(id) ? 0 : base + words.nameLengthOf(id))]++;
    }
    return { ranks, counts };
  }

  private withUnsure(sure: Ids): Sql {
    return sql`${selectIds(sure)} UNION ALL ${selectIds(this.words.unsure)}`;
  }
}

function withRanks(best: number, worst: number, ids: Int32Array, ranks: Uint16Array): number[] {
  const kept: number[] = [];
  for (let i = 0; i < ids.length; i++) if (ranks[i] >= best && ranks[i] <= worst) kept.push(ids[i]);
  return kept;
}
