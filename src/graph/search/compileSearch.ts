import { distance } from 'fastest-levenshtein';
import { FIELD_TYPES } from '../../db/fragments';
import { join, sql, type Sql } from '../../db/sql';
import { UserError } from '../../model/errors';
import { limits } from '../../model/limits';
import { toStorable } from '../../model/storableText';
import { foldUri } from '../../model/uri';
import type { GraphReader } from '../GraphReader';
import type { Term } from '../memory/Words';
import type { SortKey } from './Ordering';
import { WordHits } from './WordHits';

export interface Search {
  /** A condition on `resource`. */
  matches: Sql;
  rank: SortKey;
  /** What the word index found, if it is ready. */
  hits?: WordHits;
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
  const hits =
    words.length > 0 ? await WordHits.find(graph, { text, terms: expansions, matches }) : undefined;
  return {
    matches: hits?.matches ?? matches,
    rank: { value: rank(text, expansions), type: 'int' },
    hits,
  };
}

/**
 * Lowest first: by how well it matches, then fields after the rest, then the shorter name.
 * `WordHits` knows the lowest that it can be for a resource whose name lacks a word.
 */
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

/** A word of a search, and the words of the dictionary that it may stand for. */
interface Expansion extends Term {
  /** The words that hold it as typed. Undefined if they are too many to list. */
  holders?: string[];
}

const MOST_HOLDERS = 1_000;
const LETTERS = [...'abcdefghijklmnopqrstuvwxyz'];

/** `words` hold no ASCII punctuation, and so nothing that LIKE treats specially. */
async function expandWords(graph: GraphReader, words: string[]): Promise<Expansion[]> {
  const asked = words.map((typed) => ({
    typed,
    anywhere: !/^\w\w?$/.test(typed),
    slips: typoVariants(typed.toLowerCase()),
    edits: editsAllowed(typed),
  }));
  const rows = await graph.query<Required<Expansion> & { similar: string[] }>(sql`
    SELECT lower(typed) AS word, anywhere,
      ARRAY(SELECT word FROM (
        SELECT word FROM search_word
        WHERE word LIKE CASE WHEN anywhere THEN '%' ELSE '' END || lower(typed) || '%'
        ORDER BY length(word)) AS holder LIMIT ${MOST_HOLDERS + 1}) AS holders,
      ARRAY(SELECT word FROM search_word WHERE word = ANY(slips)) AS corrections,
      ARRAY(SELECT word FROM search_word
            WHERE edits > 0 AND word % lower(typed) AND abs(length(word) - length(typed)) <= edits
            ORDER BY word <-> lower(typed), word LIMIT 50) AS similar
    FROM jsonb_to_recordset(${JSON.stringify(asked)})
      AS asked (typed text, anywhere boolean, slips text[], edits int)`);
  return rows.map(({ word, anywhere, holders, corrections, similar }) => {
    const near = similar.filter((it) => distance(it, word) <= editsAllowed(word));
    return {
      word,
      anywhere,
      holders: holders.length > MOST_HOLDERS ? undefined : holders,
      corrections: [...new Set([...corrections, ...near])].filter((it) => !it.includes(word)),
    };
  });
}

/** A number that differs is another number, not a typo. */
function editsAllowed(word: string): number {
  if (word.length < 4 || /\d/.test(word)) return 0;
  return word.length < 8 ? 1 : 2;
}

/** Returns the words that are one typing mistake away. Trigrams miss these in a short word. */
function typoVariants(word: string): string[] {
  const letters = [...word];
  if (letters.length < 3 || letters.length > 30) return [];
  const slips = letters.flatMap((letter, i) => {
    if (/\d/.test(letter)) return [];
    const swapped = letters.toSpliced(i, 2, letters[i + 1] ?? '', letter);
    if (letters.length === 3) return [swapped];
    const replaced = LETTERS.map((other) => letters.with(i, other));
    const added = LETTERS.map((other) => letters.toSpliced(i, 0, other));
    return [swapped, letters.toSpliced(i, 1), ...replaced, ...added];
  });
  return slips.map((slip) => slip.join(''));
}
