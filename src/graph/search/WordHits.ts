import { sql, type Sql } from '../../db/sql';
import { idArray, type Ids, IdSet, isAmong } from '../../model/IdSet';
import { foldUri } from '../../model/uri';
import { BYTES } from '../Budget';
import type { GraphReader } from '../GraphReader';
import type { Hierarchy } from '../memory/Hierarchy';
import type { Term, Words } from '../memory/Words';

interface Query {
  text: string;
  terms: Term[];
  /** The condition that a row named `resource` has all the terms. */
  matches: Sql;
}

/** Some of the matches, among which are all that rank no worse than `worstRank`. */
interface Shortlist {
  condition: Sql;
  worstRank: number;
}

/** How many a first and a second shortlist take, at least. Postgres ranks a thousand in 3 ms. */
const SHORTLISTS = [1_000, 20_000];

/** The rank of what matches only in its URI or description, before the length of its name is added. */
const RANK_OUTSIDE_NAME = { other: 6_000, field: 7_000 };

/**
 * What the word index finds for a search. Postgres still tests and ranks the results. These spare it
 * the resources that cannot match and, for a page, those that cannot rank high enough.
 */
export class WordHits {
  /** Stands in for the query's `matches`. */
  readonly condition: Sql;

  private constructor(
    private readonly graph: GraphReader,
    private readonly query: Query,
    private readonly words: Words,
    private readonly hierarchy: Hierarchy,
    private readonly sure: Int32Array,
  ) {
    this.condition = this.among(sure);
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
    for (const id of this.sure) {
      const { observed, type } = this.hierarchy.traitsOf(id);
      if (observed && (!wanted || wanted.has(type))) count++;
    }
    if (this.words.unsure.length === 0) return count;
    const ofTypes = types ? sql`type = ANY(${types})` : sql`true`;
    const unsure = sql`SELECT FROM resource WHERE observed AND ${ofTypes} AND ${this.among([])}`;
    return count + (await this.graph.count(unsure));
  }

  /** Longer and longer ones, while they leave out most of the matches. */
  *shortlists(): Generator<Shortlist> {
    const { sure, words, hierarchy, query } = this;
    if (sure.length < 2 * SHORTLISTS[0]) return;
    const named = IdSet.of(words.findNamed(query.terms));
    const { field, other } = RANK_OUTSIDE_NAME;
    const bestRanks = new Int32Array(sure.length);
    const counts = new Int32Array(field + 256);
    for (let i = 0; i < sure.length; i++) {
      const id = sure[i];
      const base = hierarchy.traitsOf(id).isField ? field : other;
      counts[(bestRanks[i] = named.has(id) ? 0 : base + words.nameLengthOf(id))]++;
    }
    // The URI itself ranks first, whatever the name.
    const isUri = sql`resource.id = (SELECT id FROM resource WHERE uri = ${foldUri(query.text)})`;
    let [worstRank, taken] = [other - 1, counts[0]];
    for (const size of SHORTLISTS) {
      while (taken < size && worstRank + 1 < counts.length) taken += counts[++worstRank];
      if (taken > sure.length / 2) return;
      const ids: number[] = [];
      for (let i = 0; i < sure.length; i++) if (bestRanks[i] <= worstRank) ids.push(sure[i]);
      yield { condition: this.among(ids, isUri), worstRank };
    }
  }

  private among(sure: Ids, other: Sql = sql`false`): Sql {
    const unsure = sql`resource.id = ANY(${idArray(this.words.unsure)})`;
    return sql`(${isAmong(sql`resource.id`, sure)} OR ${unsure} OR ${other}) AND ${this.query.matches}`;
  }
}
