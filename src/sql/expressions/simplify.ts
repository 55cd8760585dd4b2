import type { Dialect } from '../dialects';
import type { Token } from '../text/tokenize';

/** These dialects let users define operators, so no parser knows them all. */
const OPEN_OPERATORS: Dialect[] = ['duckdb', 'postgres', 'redshift'];
const OPERATOR_CHARACTER = /^[-+*/<>=~!@#%^&|?]$/;
const KEPT_OPERATORS = /^(.|->|=>|<>|[<>!]=)$/;

const COMPOUND_UNIT = /^(YEAR|DAY|HOUR|MINUTE|SECOND)_[A-Z]+$/;

/** One level of an expression, with what the parser misreads swapped for what has the same lineage. */
export function simplify(tokens: Token[], dialect: Dialect, inBraces: boolean): Token[] {
  const simple: Token[] = [];
  for (let at = 0; at < tokens.length; at++) {
    const token = tokens[at];
    if (isMarker(token, tokens[at + 1])) continue;

    const operator = OPEN_OPERATORS.includes(dialect) ? operatorAt(tokens, at) : '';
    if (operator && !KEPT_OPERATORS.test(operator)) {
      at += operator.length - 1;
      const text = /^(ANY|ALL|SOME)$/.test(tokens[at + 1]?.key) ? '=' : '+';
      simple.push({ ...token, key: text, text });
    } else if (dialect === 'snowflake' && !inBraces && startsJsonPath(tokens, at)) {
      // The parser keeps `a:b[c]` as text, which would hide the column c.
      simple.push({
        ...token,
        kind: 'group',
        key: '[',
        inside: [{ ...tokens[++at], kind: 'string' }],
      });
    } else if (token.key === 'DEFAULT' && tokens[at + 3]?.key === 'CONVERSION') {
      at += 4;
    } else if (
      dialect === 'mysql' &&
      COMPOUND_UNIT.test(token.key) &&
      tokens[at - 2]?.key === 'INTERVAL'
    ) {
      simple.push({ ...token, text: 'DAY' });
    } else if (dialect === 'tsql' && /^(TRY_)?PARSE$/.test(token.key) && tokens[at + 1]?.inside) {
      simple.push({ ...token, text: 'CAST' });
    } else if (isKeywordAsColumn(tokens, at)) {
      simple.push({ ...token, kind: 'name' });
    } else {
      simple.push(token);
    }
  }
  return simple;
}

/** Oracle's `(+)`, PRIOR and CONNECT_BY_ROOT say which row a column is taken from. */
function isMarker({ key, inside }: Token, next: Token | undefined): boolean {
  if (inside) return inside.length === 1 && inside[0].key === '+';
  return (
    (key === 'PRIOR' || key === 'CONNECT_BY_ROOT') && next !== undefined && next.kind !== 'symbol'
  );
}

/** The parser takes these for keywords even where nothing that they could apply to follows. */
function isKeywordAsColumn(tokens: Token[], at: number): boolean {
  const next = tokens[at + 1]?.key ?? ',';
  return (
    /^(INTERVAL|LIMIT|TOP|BINARY|OFFSET|PERCENT)$/.test(tokens[at].key) &&
    tokens[at - 1]?.key !== 'AS' &&
    /^([,=<>!*/|:]|IS|IN|NOT|THEN|WHEN|ELSE|END|AND|OR)$/.test(next)
  );
}

function operatorAt(tokens: Token[], at: number): string {
  let text = '';
  for (let next = at; OPERATOR_CHARACTER.test(tokens[next]?.key ?? ''); next++) {
    if (next > at && tokens[next - 1].end !== tokens[next].start) break;
    text += tokens[next].key;
  }
  return text;
}

function startsJsonPath(tokens: Token[], at: number): boolean {
  const [before, colon, after] = [tokens[at - 1], tokens[at], tokens[at + 1]];
  return (
    colon.key === ':' && before?.key !== ':' && (after?.kind === 'word' || after?.kind === 'name')
  );
}
