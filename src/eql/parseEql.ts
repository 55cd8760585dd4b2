import { toStorable } from '../model/storableText';
import { buildTree } from './buildTree';
import { eqlError } from './eqlError';
import { explainMismatch } from './explainMismatch';
import { grammar } from './grammar';
import { eqlLimits } from './limits';
import { type Expression, partsOf } from './tree';

const QUOTED_OR_PARENTHESIS = /(["'`])(?:\\.|(?!\1)[^\\])*\1?|[()]/gs;

/** Reads a query. Whatever is wrong with it is a UserError with a line and a column. */
export function parseEql(query: string): Expression {
  const text = toStorable(query);
  checkLength(text);
  checkNesting(text);
  const match = grammar.match(text);
  if (match.failed()) throw explainMismatch(text, match);
  const expression = buildTree<Expression>(match);
  checkTests(text, partsOf(expression));
  return expression;
}

function checkLength(text: string): void {
  if (text.length <= eqlLimits.length) return;
  const message = `A query may be at most ${eqlLimits.length} characters long.`;
  throw eqlError({ text, offset: eqlLimits.length }, message);
}

/** Before parsing, which recurses. */
function checkNesting(text: string): void {
  let depth = 0;
  for (const { 0: token, index: offset } of text.matchAll(QUOTED_OR_PARENTHESIS)) {
    if (token === ')') depth--;
    if (token === '(' && ++depth > eqlLimits.nesting) {
      throw eqlError({ text, offset }, `Parentheses may nest at most ${eqlLimits.nesting} deep.`);
    }
  }
}

function checkTests(text: string, parts: Expression[]): void {
  const counted: [name: string, limit: number, counts: (part: Expression) => boolean][] = [
    ['relationship tests', eqlLimits.relationshipTests, (it) => it.kind === 'related'],
    ['property tests, of which a list is one', eqlLimits.propertyTests, (it) => 'property' in it],
    ['regular expressions', eqlLimits.patterns, (it) => it.kind === 'match'],
  ];
  for (const [name, limit, counts] of counted) {
    if (parts.filter(counts).length <= limit) continue;
    throw eqlError({ text, offset: 0 }, `A query may have at most ${limit} ${name}.`);
  }
}
