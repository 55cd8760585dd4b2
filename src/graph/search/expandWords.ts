import { distance } from 'fastest-levenshtein';
import { sql } from '../../db/sql';
import type { GraphReader } from '../GraphReader';

/** A word of a search, and the words of the dictionary that it may stand for. */
export interface Expansion {
  /** In lower case, as the database folds it. */
  word: string;
  /** Whether it counts inside a longer word, or only at the start of one. */
  anywhere: boolean;
  /** The words that hold it as typed. Undefined if they are too many to list. */
  holders?: string[];
  corrections: string[];
}

const MOST_HOLDERS = 1_000;
const LETTERS = [...'abcdefghijklmnopqrstuvwxyz'];

/** `words` hold no ASCII punctuation, and so nothing that LIKE treats specially. */
export async function expandWords(graph: GraphReader, words: string[]): Promise<Expansion[]> {
  const asked = words.map((typed) => ({
    typed,
    anywhere: !/^\w\w?$/.test(typed),
    slips: slipsOf(typed.toLowerCase()),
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

/** What one slip of the fingers may have come from. Trigrams miss these in a short word. */
function slipsOf(word: string): string[] {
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
