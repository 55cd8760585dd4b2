import { FIELD_TYPES } from '../../db/fieldTypes';
import { join, sql, type Sql } from '../../db/sql';
import { UserError } from '../../model/errors';
import { limits } from '../../model/limits';
import { toStorable } from '../../model/storableText';
import { foldUri } from '../../model/uri';
import type { GraphReader } from '../GraphReader';
import { expandWords, type Expansion } from './expandWords';
import type { SortKey } from './Ordering';

export interface Search {
  /** A condition on `resource`. */
  matches: Sql;
  rank: SortKey;
}

/** Where the SQL function search_words splits, and at any other space or punctuation. */
const SEPARATORS = /[\p{Cc}\p{Z}\p{P}$+<=>^`|~]+/u;
const WORD_LENGTH = 100;
const MOST_WORDS = 32;
const NAME = sql`lower(resource.name)`;

/** Finds the resources that have every word of a search in their name, URI or description. */
export async function compileSearch(graph: GraphReader, search: string): Promise<Search> {
  const text = toStorable(search).trim().normalize('NFC');
  const words = text.split(SEPARATORS).filter((word) => word !== '');
  if (text.length > limits.uriBytes || words.length > MOST_WORDS) {
    throw new UserError(`A search may have ${MOST_WORDS} words and ${limits.uriBytes} characters.`);
  }
  const stored = words.map((word) => [...word].slice(0, WORD_LENGTH).join(''));
  const expansions = await expandWords(graph, stored);
  const matches =
    words.length > 0
      ? all(expansions.map((it) => hasWord(it, it.corrections)))
      : sql`strpos(resource.name, ${text}) > 0`;
  return { matches, rank: { value: rank(text, expansions), type: 'int' } };
}

/** Lowest first: by how well it matches, then fields after the rest, then the shorter name. */
function rank(text: string, expansions: Expansion[]): Sql {
  const words = expansions.map(({ word }) => word);
  const inName = (spellings: string[]): Sql =>
    sql`${NAME} LIKE ANY(${spellings.map((it) => `%${it}%`)})`;
  const corrected = expansions.filter(({ corrections }) => corrections.length > 0);
  const closeness = sql`CASE
    WHEN resource.uri = ${foldUri(text)} THEN 0
    WHEN ${all(expansions.map((it) => inName([it.word, ...it.corrections])))} THEN CASE
      WHEN ${NAME} = lower(${text}) THEN 0
      WHEN ${NAME} LIKE ${words.join('_')} THEN 1
      WHEN ${all(words.map((word) => inName([word])))} THEN 2
      ELSE 4 END
    WHEN ${all(corrected.map((it) => hasWord(it, [])))} THEN 3
    ELSE 5 END`;
  const isField = sql`resource.type = ANY((SELECT ${FIELD_TYPES})::text[])`;
  return sql`(${closeness} * 2 + (${isField})::int) * 1000 + least(length(resource.name), 999)`;
}

function hasWord({ word, anywhere, holders }: Expansion, corrections: string[]): Sql {
  if (holders) return sql`resource.words && ${[...holders, ...corrections]}::text[]`;
  const pattern = `%${anywhere ? '' : ' '}${word}%`;
  return sql`(' ' || array_to_string(resource.words, ' ') LIKE ${pattern}
    OR resource.words && ${corrections}::text[])`;
}

function all(conditions: Sql[]): Sql {
  return join([sql`true`, ...conditions], ' AND ');
}
