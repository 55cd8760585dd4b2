import type { Problem } from '../model/records';
import type { SqlFault } from './SqlFault';
import type { Position } from './text/Positions';
import type { SqlStatement } from './types';

/** The result for a statement of which nothing could be learnt. */
export function unanalyzed(line: number, problem: Problem): SqlStatement {
  return {
    kind: 'other',
    line,
    target: null,
    temporary: false,
    tables: [],
    columns: [],
    columnsComplete: false,
    references: [],
    qualifiedSql: null,
    problems: [problem],
  };
}

export function toProblem(
  { severity, code, message }: SqlFault,
  { line, column }: Position,
): Problem {
  const stop = message.endsWith('?') ? '' : '.';
  return { severity, code, message: `Line ${line}, column ${column}: ${message}${stop}` };
}
