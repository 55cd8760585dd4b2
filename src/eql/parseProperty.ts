import { quote, UserError } from '../model/errors';
import { limits } from '../model/limits';
import { toStorable } from '../model/storableText';
import { buildTree } from './buildTree';
import { grammar } from './grammar';
import type { Property } from './tree';

/** Reads a property that is named outside a query, where a key needs backticks only for a dot. */
export function parseProperty(name: string): Property {
  const text = toStorable(name).trim();
  if (text === '' || text.length > limits.nameLength) {
    throw new UserError(
      `A property has 1 to ${limits.nameLength} characters, unlike ${quote(name)}.`,
    );
  }
  const match = grammar.match(text, 'property');
  if (match.succeeded()) return buildTree(match);
  return { path: text.split('.'), quoted: false, place: { text, offset: 0 } };
}
