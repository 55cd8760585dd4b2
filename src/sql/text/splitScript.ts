import type { Dialect } from '../dialects';
import { type Token, tokenize, words } from './tokenize';

/** The tokens of each statement of a script, those in the blocks of a procedure included. */
export function* splitScript(sql: string, dialect: Dialect): Generator<Token[]> {
  const split = dialect === 'tsql' ? splitWithoutSemicolons : splitOffBlockOpening;
  let tokens: Token[] = [];
  for (const token of tokenize(sql, dialect)) {
    if (token.key !== ';' || isInsideRule(tokens)) tokens.push(token);
    else if (tokens.length > 0) {
      yield* split(tokens);
      tokens = [];
    }
  }
  if (tokens.length > 0) yield* split(tokens);
}

/** A Postgres rule is the one statement with semicolons between its parentheses. */
function isInsideRule(tokens: Token[]): boolean {
  if (tokens[0]?.key !== 'CREATE' || !(tokens[1]?.key === 'RULE' || tokens[3]?.key === 'RULE'))
    return false;
  const count = (bracket: string): number => tokens.filter(({ key }) => key === bracket).length;
  return count('(') > count(')');
}

const DATA_VERBS = words('SELECT WITH INSERT UPDATE DELETE MERGE CREATE');
const BLOCK_OPENERS = words('BEGIN THEN ELSE DO LOOP');
const CONTROL_VERBS = words('BEGIN IF ELSE ELSEIF ELSIF WHILE FOR LOOP EXCEPTION');

/** `IF a THEN INSERT …` is two statements, and so is `CREATE PROCEDURE p() BEGIN INSERT …`. */
function splitOffBlockOpening(tokens: Token[]): Token[][] {
  if (!CONTROL_VERBS.has(tokens[0].key) && !opensProcedure(tokens)) return [tokens];
  const body = tokens.findIndex(
    ({ key }, at) => DATA_VERBS.has(key) && BLOCK_OPENERS.has(tokens[at - 1]?.key),
  );
  return body < 0 ? [tokens] : [tokens.slice(0, body), tokens.slice(body)];
}

function opensProcedure(tokens: Token[]): boolean {
  return tokens.slice(1, 10).some(({ key }) => key === 'PROCEDURE' || key === 'PROC');
}

const TSQL_VERBS = words(`
  SELECT INSERT UPDATE DELETE MERGE CREATE ALTER DROP TRUNCATE DECLARE SET EXEC EXECUTE PRINT IF
  ELSE WHILE BEGIN END RETURN USE COMMIT ROLLBACK GRANT RAISERROR OPEN CLOSE DEALLOCATE
  THROW FETCH BREAK CONTINUE WAITFOR DBCC`);
/** After one of these, a verb goes on with the same statement. */
const TSQL_CONNECTIVES = words(`
  THEN UNION ALL EXCEPT INTERSECT FOR OR OF AFTER , GRANT DENY REVOKE TABLE VIEW INNER BULK ROW ROWS`);
/** And so it does before one of these, as in `ON DELETE CASCADE` and `DROP COLUMN`. */
const TSQL_CONTINUATIONS = words('CASCADE NO SET COLUMN CONSTRAINT');
/** The verbs that a statement still needs, once it has had this word. */
const TSQL_AWAITED = new Map([
  ['WITH', words('SELECT INSERT UPDATE DELETE MERGE')],
  ['INSERT', words('SELECT EXEC EXECUTE')],
  ['UPDATE', words('SET')],
  ['VIEW', words('SELECT WITH')],
]);

/** T-SQL needs no semicolons: a statement ends where a verb cannot belong to it. */
function splitWithoutSemicolons(tokens: Token[]): Token[][] {
  const statements: Token[][] = [];
  let awaited: Set<string> | undefined;
  let depth = 0;
  for (const [at, token] of tokens.entries()) {
    const { key } = token;
    const current = statements.at(-1);
    const isVerb = depth === 0 && (TSQL_VERBS.has(key) || startsCte(tokens, at));
    const previous = tokens[at - 1]?.key;
    const goesOn =
      awaited?.has(key) ||
      TSQL_CONNECTIVES.has(previous) ||
      (/^(DELETE|UPDATE|DROP|ALTER)$/.test(key) && TSQL_CONTINUATIONS.has(tokens[at + 1]?.key)) ||
      (previous === 'AS' && !opensProcedure(current!));

    if (!current || (isVerb && !goesOn)) statements.push([token]);
    else current.push(token);

    if (isVerb || (depth === 0 && (key === 'VIEW' || key === 'VALUES'))) {
      awaited = TSQL_AWAITED.get(key);
    }
    if (key === '(' || key === 'CASE') depth++;
    else if (depth > 0 && (key === ')' || key === 'END')) depth--;
  }
  return statements;
}

/** Tells `WITH name AS (` and `WITH name (` from hints and options. */
function startsCte(tokens: Token[], at: number): boolean {
  const [first, name, third, fourth] = tokens.slice(at, at + 4).map(({ key }) => key);
  return first === 'WITH' && name !== '(' && (third === '(' || (third === 'AS' && fourth === '('));
}
