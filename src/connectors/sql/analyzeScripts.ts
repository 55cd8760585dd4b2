import { foldUri } from '../../model/uri';
import { SqlAnalyzer } from '../../sql/SqlAnalyzer';
import type { SqlRequest, SqlStatement, TableName, TableSchema } from '../../sql/types';
import type { ScriptFile } from './readScripts';

export interface AnalyzedScript extends ScriptFile {
  statements: SqlStatement[];
}

/** Ends the search where definitions feed each other without settling. */
const MOST_ROUNDS = 200;

/**
 * A script may need the columns that any other declares. So each is analysed again whenever
 * those of a table that it mentions change, which makes the order of files irrelevant.
 */
export async function analyzeScripts(
  files: ScriptFile[],
  settings: Omit<SqlRequest, 'sql' | 'schemas'>,
): Promise<AnalyzedScript[]> {
  const analyzer = new SqlAnalyzer();
  const scripts: AnalyzedScript[] = files.map((file) => ({ ...file, statements: [] }));
  const lastGiven = new Map<AnalyzedScript, string>();
  try {
    for (let round = 0; round < MOST_ROUNDS; round++) {
      const known = declaredSchemas(scripts.flatMap(({ statements }) => statements));
      const analyses = scripts.flatMap((script) => {
        const schemas = [...mentionedTables(script)].flatMap((key) => known.get(key) ?? []);
        const given = JSON.stringify(schemas);
        if (lastGiven.get(script) === given) return [];
        lastGiven.set(script, given);
        return analyzer
          .analyze({ ...settings, sql: script.sql, schemas })
          .then((it) => (script.statements = it));
      });
      if (analyses.length === 0) break;
      await Promise.all(analyses);
    }
    return scripts;
  } finally {
    await analyzer.close();
  }
}

/** The tables whose columns are all known: those that are created, with what ALTER adds. */
export function declaredSchemas(statements: SqlStatement[]): Map<string, TableSchema> {
  const schemas = new Map<string, TableSchema>();
  const lasting = statements.filter((it) => it.target && !it.temporary && it.columnsComplete);
  const creations = lasting.filter(({ kind }) => kind === 'table' || kind === 'view');
  for (const { kind, target, columns } of [
    ...creations,
    ...lasting.filter((it) => it.kind === 'alter'),
  ]) {
    const key = tableKey(target!);
    if (!schemas.has(key) && kind !== 'alter') schemas.set(key, { name: target!, columns: [] });
    const names = schemas.get(key)?.columns;
    const earlier = new Set(names?.map(foldUri));
    names?.push(
      ...new Set(columns.map(({ name }) => name).filter((name) => !earlier.has(foldUri(name)))),
    );
  }
  return schemas;
}

export function tableKey(name: TableName): string {
  return JSON.stringify(name.map(foldUri));
}

function mentionedTables({ statements }: AnalyzedScript): Set<string> {
  const names = statements.flatMap(({ kind, target, tables }) =>
    kind === 'write' ? [target!, ...tables] : tables,
  );
  return new Set(names.map(tableKey));
}
