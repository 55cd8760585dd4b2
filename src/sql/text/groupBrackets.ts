import { quote } from '../../model/errors';
import { sqlLimits } from '../limits';
import { SqlFault } from '../SqlFault';
import type { Token } from './tokenize';

const CLOSERS = new Map([
  ['(', ')'],
  ['[', ']'],
  ['{', '}'],
]);

export function closerOf(group: Token): string {
  return CLOSERS.get(group.key)!;
}

/** Makes one token of each pair of brackets and what it holds, so that readers see one level. */
export function groupBrackets(tokens: Token[]): Token[] {
  const top: Token[] = [];
  const open: Token[] = [];
  for (const token of tokens) {
    const { key, start } = token;
    const parent = open.at(-1);
    if (key === 'unclosed') throw neverClosed(token);
    if (parent?.key === '{' && parent.end === start && (key === '{' || key === '%')) {
      throw new SqlFault('SQL_SYNTAX', 'this is a template. Compile it to SQL first', parent.start);
    }

    if (key === ')' || key === ']' || key === '}') {
      if (!parent) throw new SqlFault('SQL_SYNTAX', `${quote(key)} closes nothing`, start);
      if (key !== closerOf(parent)) throw neverClosed(parent);
      open.pop()!.end = token.end;
    } else if (CLOSERS.has(key)) {
      const group: Token = { kind: 'group', key, text: key, start, end: token.end, inside: [] };
      (parent?.inside ?? top).push(group);
      if (open.push(group) > sqlLimits.depth) {
        throw new SqlFault('SQL_TOO_DEEP', `brackets nest over ${sqlLimits.depth} deep`, start);
      }
    } else {
      (parent?.inside ?? top).push(token);
    }
  }
  if (open.length > 0) throw neverClosed(open.at(-1)!);
  return top;
}

function neverClosed({ text, start }: Token): SqlFault {
  return new SqlFault('SQL_SYNTAX', `this ${text} is never closed`, start);
}
