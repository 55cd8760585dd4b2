import { readdir, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { UserError } from '../../model/errors';
import type { Observation } from '../../model/records';
import { PRIORITIES } from '../../model/sources';
import { type Platform, relationUri } from '../../model/uri';
import { type Dialect, parseDialect } from '../../sql/dialects';
import type { SqlStatement, TableSchema } from '../../sql/types';
import { groupBy } from '../../util/lists';
import type { Context, Extract, Warning } from '../Connector';
import { analyzeScripts, declaredSchemas, tableKey } from '../kit/analyzeScripts';
import { readWholeText } from '../kit/readText';
import { chooseScopes, type ImportedPath, locatePath, type ScopeChoice } from './chooseScopes';
import type { SqlOptions } from './connector';
import { observeTable, tableUri } from './observeTable';

interface AnalyzedScript extends ScriptFile {
  statements: SqlStatement[];
}

/** Where each database puts a table whose name has no schema. */
const DEFAULT_SCHEMAS: Partial<Record<Dialect, string>> = {
  databricks: 'default',
  duckdb: 'main',
  hive: 'default',
  postgres: 'public',
  redshift: 'public',
  snowflake: 'public',
  spark: 'default',
  tsql: 'dbo',
};

const TECHNOLOGIES: Partial<Record<Dialect, string>> = { generic: 'sql', tsql: 'sqlserver' };

/** Reads files and folders of DDL and ETL scripts. Each of the paths is a scope. */
export async function extractSql(options: SqlOptions, context: Context): Promise<Extract> {
  const dialect = parseDialect(options.dialect);
  const { defaultDatabase, defaultSchema = DEFAULT_SCHEMAS[dialect] } = options;
  const technology = options.technology?.toLowerCase() ?? TECHNOLOGIES[dialect] ?? dialect;
  const platform: Platform = { technology, id: options.platformId };

  const files = await readScripts(options.path, options.encoding);
  const requests = files.map(({ sql }) => ({ sql, dialect, defaultDatabase, defaultSchema }));
  const analyses = await analyzeScripts(context.analyzer, requests);
  const scripts = files.map((file, index) => ({ ...file, statements: analyses[index] }));
  const schemas = declaredSchemas(analyses.flat());
  const source = context.source ?? `sql.${relationUri(platform, { database: defaultDatabase })}`;
  const byPath = [...groupBy(scripts, ({ given }) => given)];
  const imported: ImportedPath[] = [];
  for (const [given, all] of byPath) {
    imported.push({ given, location: await locatePath(given), ...tablesOf(all, platform) });
  }
  const choices = await chooseScopes(imported, await context.stored.scopes(source), options.scope);
  const parts = byPath.map(([given, all], at) => ({ given, scripts: all, ...choices[at] }));
  const unread = parts.filter((part) => part.scripts.some(hasErrors));
  const incomplete = new Set(unread.flatMap(scopesOf));

  return {
    source,
    settings: { priority: PRIORITIES.scripts, openProperties: true },
    records: [...groupBy(parts, ({ scope }) => scope)].flatMap(([scope, together]) => {
      const all = together.flatMap((part) => part.scripts);
      return observeScripts(all, platform, schemas).map((it) => ({ ...it, scope }));
    }),
    outcome: () => ({
      completeScopes: [...new Set(parts.flatMap(scopesOf))].filter((it) => !incomplete.has(it)),
      warnings: [
        ...choices.flatMap(({ warning }) => warning ?? []),
        ...scripts.flatMap((script) => warningsOf(script, platform)),
        ...unread.map(({ given }) => nothingRetired(given)),
      ],
    }),
  };
}

function scopesOf({ scope, replaces = [] }: ScopeChoice): string[] {
  return [scope, ...replaces];
}

function tablesOf(
  scripts: AnalyzedScript[],
  platform: Platform,
): Pick<ImportedPath, 'tables' | 'defined'> {
  const urisOf = (statements: SqlStatement[]): string[] => [
    ...new Set(statements.map(({ target }) => tableUri(platform, target!))),
  ];
  const lasting = lastingStatements(scripts);
  const creations = lasting.filter(({ kind }) => kind === 'table' || kind === 'view');
  return { tables: urisOf(lasting), defined: urisOf(creations) };
}

function lastingStatements(scripts: AnalyzedScript[]): SqlStatement[] {
  return scripts.flatMap(({ statements }) => statements).filter((it) => it.target && !it.temporary);
}

function observeScripts(
  scripts: AnalyzedScript[],
  platform: Platform,
  schemas: Map<string, TableSchema>,
): Observation[] {
  const lasting = lastingStatements(scripts);
  const observations = [
    ...groupBy(lasting, ({ target }) => tableUri(platform, target!)).values(),
  ].flatMap((statements) => {
    const name = statements[0].target!;
    return observeTable({
      platform,
      name,
      statements,
      columns: schemas.get(tableKey(name))?.columns,
    });
  });
  // Every table brings its schema and database along.
  return [...new Map(observations.map((it) => [it.uri, it])).values()];
}

function hasErrors({ statements }: AnalyzedScript): boolean {
  return statements.some(({ problems }) => problems.some(({ severity }) => severity === 'ERROR'));
}

function warningsOf({ path, statements }: AnalyzedScript, platform: Platform): Warning[] {
  return statements.flatMap(({ target, temporary, line, problems }) => {
    const uri = target && !temporary ? tableUri(platform, target) : undefined;
    return problems.map(({ code, message }) => ({
      code,
      message: `${path}: ${message}`,
      file: path,
      // The analyser gives a problem's own line only in its message.
      line: Number(/^Line (\d+)/.exec(message)?.[1] ?? line),
      uri,
    }));
  });
}

function nothingRetired(path: string): Warning {
  const message = `Some SQL in ${path} could not be read, so no table or column of it is retired.`;
  return { code: 'SQL_NOT_READ_WHOLE', message, file: path };
}

export interface ScriptFile {
  path: string;
  /** The file or folder that it was found by, as the user named it. */
  given: string;
  sql: string;
}

const SCRIPT = /\.(sql|ddl|hql)(\.gz)?$/i;

/** Returns each script once, ordered by path. */
export async function readScripts(paths: string[], encoding?: string): Promise<ScriptFile[]> {
  const files = new Map<string, ScriptFile>();
  for (const given of paths.toSorted()) {
    for (const path of await listScripts(given)) {
      if (files.has(resolve(path))) continue;
      files.set(resolve(path), { path, given, sql: await readWholeText(path, encoding) });
    }
  }
  return [...files.values()];
}

async function listScripts(path: string): Promise<string[]> {
  // Whatever keeps a path from being looked at is reported when it is read as a file.
  const found = await stat(path).catch(() => undefined);
  if (!found?.isDirectory()) return [path];
  const scripts = await listFolder(path);
  if (scripts.length === 0) throw new UserError(`${path} holds no .sql, .ddl or .hql file.`);
  return scripts.sort();
}

async function listFolder(folder: string): Promise<string[]> {
  const paths: string[] = [];
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    if (entry.name.startsWith('.') || entry.name === 'node_modules') continue;
    if (entry.isDirectory()) paths.push(...(await listFolder(join(folder, entry.name))));
    else if (SCRIPT.test(entry.name)) paths.push(join(folder, entry.name));
  }
  return paths;
}
