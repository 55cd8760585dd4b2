import { messageOf } from '../model/errors';
import type { Problem } from '../model/records';
import { type Dialect, has } from './dialects';
import { ParserCrash } from './expressions/polyglot';
import { sizeOfResults, sqlLimits } from './limits';
import { Catalog } from './lineage/Catalog';
import { Findings } from './lineage/Findings';
import { resolveStatement } from './lineage/resolveStatement';
import { type FaultCode, SqlFault } from './SqlFault';
import { readStatement } from './syntax/readStatement';
import type { Name } from './syntax/tree';
import { Cursor, type Reading } from './text/Cursor';
import { groupBrackets } from './text/groupBrackets';
import { Positions } from './text/Positions';
import { splitScript } from './text/splitScript';
import { type Token, words } from './text/tokenize';
import type { SqlRequest, SqlStatement } from './types';
import { toProblem, unanalyzed } from './unanalyzed';

export interface Script extends SqlRequest {
  dialect: Dialect;
  /** By position, the statements that ended an earlier attempt. They are reported, and not read. */
  failures?: Map<number, { code: FaultCode; cause: string }>;
}

/** Runs in the calling thread, once the parser is loaded. `onProgress` gets each statement's position. */
export function analyzeScript(
  script: Script,
  onProgress?: (position: number) => void,
): SqlStatement[] {
  const catalog = new Catalog(script, script.dialect);
  const positions = new Positions(script.sql);
  const results: SqlStatement[] = [];
  let position = 0;
  let bytesLeft = script.maxBytes ?? Infinity;
  for (const tokens of splitScript(script.sql, script.dialect)) {
    const { start } = tokens[0];
    const { line } = positions.of(start);
    const describe = (fault: SqlFault): Problem =>
      toProblem(fault, positions.of(Math.max(fault.offset, start)));
    const earlier = results.length;
    try {
      const failure = script.failures?.get(position);
      if (failure) throw new SqlFault(failure.code, failure.cause, start);
      for (const { faults, ...statement } of analyzeStatement(tokens, script, catalog)) {
        results.push({ ...statement, line, problems: faults.map(describe) });
      }
    } catch (error) {
      if (error instanceof ParserCrash) throw error;
      results.push(unanalyzed(line, describe(toFault(error, start))));
    }
    bytesLeft -= sizeOfResults(results.slice(earlier));
    if (bytesLeft < 0) {
      const cause = 'the lineage from this statement on is too large for one answer';
      results.splice(
        earlier,
        Infinity,
        unanalyzed(line, describe(new SqlFault('SQL_TOO_LONG', cause, start))),
      );
      break;
    }
    position++;
    onProgress?.(position);
  }
  return results;
}

type Analyzed = Omit<SqlStatement, 'line' | 'problems'> & { faults: SqlFault[] };

function analyzeStatement(tokens: Token[], { sql, dialect }: Script, catalog: Catalog): Analyzed[] {
  const span: [number, number] = [tokens[0].start, tokens.at(-1)!.end];
  if (span[1] - span[0] > sqlLimits.characters && span[1] !== Infinity) {
    const cause = `this statement is longer than ${sqlLimits.characters} characters`;
    throw new SqlFault('SQL_TOO_LONG', cause, span[0]);
  }
  const reading: Reading = { sql, dialect, faults: [], nested: [] };
  const statements = readStatement(new Cursor(groupBrackets(tokens), span[1], reading));

  return [...reading.nested, ...statements].map((statement) => {
    const findings = new Findings();
    const lineage = resolveStatement(statement, catalog, findings);
    const faults = [...reading.faults, ...findings.faults.values()].sort(
      (a, b) => a.offset - b.offset,
    );
    return { ...lineage, qualifiedSql: qualify(sql, span, findings.qualifiers, dialect), faults };
  });
}

function toFault(error: unknown, offset: number): SqlFault {
  if (error instanceof SqlFault) return error;
  if (error instanceof RangeError)
    return new SqlFault('SQL_TOO_DEEP', 'this statement is too deep', offset);
  return new SqlFault('SQL_CRASH', `the analyser failed: ${messageOf(error)}`, offset);
}

/** Those that a database or a schema might be called. */
const RESERVED = words('all check column default from group order select table to user values');

/** The text between two offsets with qualifiers inserted, so all else stays as it was written. */
function qualify(
  sql: string,
  [start, end]: [number, number],
  qualifiers: Map<number, (Name | string)[]>,
  dialect: Dialect,
): string {
  let qualified = '';
  let copied = start;
  for (const [offset, parts] of [...qualifiers].sort(([a], [b]) => a - b)) {
    if (offset < start) continue;
    qualified +=
      sql.slice(copied, offset) + parts.map((part) => `${quoteIfNeeded(part, dialect)}.`).join('');
    copied = offset;
  }
  return qualified + sql.slice(copied, end);
}

/** A name from the SQL keeps its quotes or lack of them. A default gets them if it needs them. */
function quoteIfNeeded(part: Name | string, dialect: Dialect): string {
  const text = typeof part === 'string' ? part : part.text;
  const isBare =
    typeof part === 'string'
      ? canGoBare(part, dialect)
      : part.kind === 'word' && !/[-*@]/.test(text);
  if (isBare) return text;
  if (dialect === 'tsql') return `[${text.replaceAll(']', ']]')}]`;
  const mark = has(dialect, 'doubleQuotedStrings') ? '`' : '"';
  return mark + text.replaceAll(mark, mark + mark) + mark;
}

function canGoBare(text: string, dialect: Dialect): boolean {
  const lower = text.toLowerCase();
  const keepsCase = has(dialect, 'foldsToLowerCase') || has(dialect, 'foldsToUpperCase');
  if (keepsCase && text !== lower && text !== text.toUpperCase()) return false;
  return /^[a-z_]\w*$/.test(lower) && !RESERVED.has(lower);
}
