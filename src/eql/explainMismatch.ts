import type { FailedMatchResult } from 'ohm-js';
import { quote, type UserError } from '../model/errors';
import { didYouMean } from '../model/suggest';
import { eqlError } from './eqlError';

const alternatives = new Intl.ListFormat('en-GB', { type: 'disjunction' });
const WORD = /^[\p{L}\p{N}_]+/u;

/** Says what was expected and what was found where a query stops fitting the grammar. */
export function explainMismatch(text: string, match: FailedMatchResult): UserError {
  const offset = match.getRightmostFailurePosition();
  const expected = [...new Set(match.getExpectedText().split(/,? or |, /))].reverse();
  const [before, rest] = [text.slice(0, offset), text.slice(offset)];
  const found = WORD.exec(rest)?.[0] ?? [...rest][0];
  const message = `Expected ${alternatives.format(expected)}, but found ${found ? quote(found) : 'the end'}.`;
  return eqlError({ text, offset }, message + hint(before, found ?? '', expected));
}

function hint(before: string, found: string, expected: string[]): string {
  const wantsValue = expected.includes('a value') || expected.includes('text in quotes');
  if (/[“”‘’„]/.test(found)) return ' Use straight quotes.';
  if (found === '`' || (wantsValue && /["']/.test(found))) return ' That quote is never closed.';
  if (wantsValue && /^null$/i.test(found)) return ' Use "is null" or "is not null".';
  if (wantsValue && WORD.test(found)) return ' Put text in quotes.';

  const keywords = expected.flatMap((it) => /^"(\w+)"$/.exec(it)?.[1] ?? []);
  // A misspelt keyword that starts a test has passed for a property.
  const lastWord = /(\w{1,9})\s+$/.exec(before.slice(-20))?.[1] ?? '';
  const misread = expected.includes('an operator') ? suggest(lastWord, ['has', 'not', 'is']) : '';
  return suggest(found, keywords) || misread;
}

/** Keywords are so short that swapping two letters leaves little of one. */
function suggest(word: string, keywords: string[]): string {
  const letters = (text: string): string => [...text.toLowerCase()].sort().join('');
  const shuffled = keywords.find((keyword) => letters(keyword) === letters(word));
  return didYouMean(shuffled ?? word, keywords);
}
