import { readExpression } from '../expressions/readExpression';
import type { Cursor } from '../text/Cursor';
import type { Token } from '../text/tokenize';
import { select, star } from './build';
import { readOrdering } from './readSelect';
import { readValueItem } from './readSelectItems';
import type { Relation } from './tree';

const PARTS = 'ORDER|MEASURES|ONE|ALL|AFTER|PATTERN|SUBSET|DEFINE';

/** Reads it as the SELECT that has the same lineage, with its DEFINE conditions as WHERE. */
export function readMatchRecognize(cursor: Cursor, input: Relation): Relation {
  const { start } = cursor.next();
  const inside = cursor.over(withoutPatternVariables(cursor.group().remaining()));
  const part = (opening: string): Cursor[] =>
    inside.accept(opening) ? inside.until(PARTS).list() : [];

  const keys = part('PARTITION BY').map(readValueItem);
  const ordering = part('ORDER BY').flatMap(readOrdering);
  const measures = part('MEASURES').map((item) => {
    item.accept('FINAL|RUNNING');
    return readValueItem(item);
  });
  const kept = inside.is('ALL ROWS') ? [star(start)] : keys;
  inside.until('DEFINE');
  const definitions = part('DEFINE').map((item) => {
    item.name();
    item.expect('AS');
    return readExpression(item);
  });

  const query = select([...kept, ...measures], [input]);
  query.conditions = [
    ...keys.map(({ expression }) => ({ clause: 'GROUP_BY' as const, expression })),
    ...ordering.map((expression) => ({ clause: 'ORDER_BY' as const, expression })),
    ...definitions.map((expression) => ({ clause: 'WHERE' as const, expression })),
  ];
  return { kind: 'derived', query, lateral: false };
}

/** In `up.price`, `up` names some rows of the input. The column is the input's `price`. */
function withoutPatternVariables(tokens: Token[]): Token[] {
  return tokens.flatMap((token, at) => {
    if (token.key === '.' || tokens[at + 1]?.key === '.') return [];
    if (token.inside) return { ...token, inside: withoutPatternVariables(token.inside) };
    return tokens[at - 1]?.key === '.' ? { ...token, start: -1 } : token;
  });
}
