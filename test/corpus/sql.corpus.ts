import { readFileSync } from 'node:fs';
import path from 'node:path';
import { SqlAnalyzer } from '../../src/sql/SqlAnalyzer';

const corpus = process.env.HEADWATER_CORPUS;
if (!corpus) throw new Error('Set HEADWATER_CORPUS to the folder of the public test material.');

const analyzer = new SqlAnalyzer();
afterAll(() => analyzer.close());

const read = (...parts) => readFileSync(path.join(corpus, ...parts), 'utf8');
const dotted = (...parts) => parts.flat().join('.').toLowerCase();
const sorted = (names) => [...new Set(names)].sort().join(' ');

describe('the public SQL cases, by exact match', () => {
  const results = [];

  beforeAll(async () => {
    const cases = ['datahub', 'sqllineage', 'tpcds', 'tpch']
      .flatMap((file) => read('sql', `${file}.jsonl`).trim().split('\n'))
      .map((line) => JSON.parse(line));
    for (const { id, sql, dialect, schemas, expected, ...defaults } of cases) {
      const statements = await analyzer.analyze({
        sql,
        dialect,
        defaultDatabase: defaults.default_database,
        defaultSchema: defaults.default_schema,
        schemas: Object.entries(schemas).map(([name, columns]) => ({
          name: name.split('.'),
          columns,
        })),
      });
      results.push({ id, expected, statement: statements.at(-1) });
    }
  });

  test.each([
    { asserted: 'tables_in', matches: tablesMatch, cases: 317, atLeast: 315 },
    { asserted: 'columns', matches: columnsMatch, cases: 299, atLeast: 293 },
  ])('$asserted: at least $atLeast of $cases', ({ asserted, matches, cases, atLeast }) => {
    const scored = results.filter(({ expected }) => expected[asserted] !== null);
    const misses = scored.filter((it) => !matches(it.statement, it.expected)).map(({ id }) => id);
    console.log(
      `${asserted}: ${scored.length - misses.length} of ${scored.length}. Missed:`,
      misses,
    );
    expect(scored).toHaveLength(cases);
    expect(scored.length - misses.length).toBeGreaterThanOrEqual(atLeast);
  });
});

function tablesMatch({ tables, target }, expected) {
  return (
    sorted(tables.map((it) => dotted(it))) === sorted(expected.tables_in) &&
    (target && dotted(target)) === expected.table_out
  );
}

/** The cases leave out outputs without sources, and any label matches their `_col_N`. */
function columnsMatch({ columns }, expected) {
  const found = columns
    .filter(({ sources }) => sources.length > 0)
    .map(({ name, sources }) => [
      name.toLowerCase(),
      sorted(sources.map((it) => dotted(it.table, it.column))),
    ]);
  const isUnnamed = ([name]) => Number(name.startsWith('_col_'));
  const wanted = Object.entries(expected.columns).sort((a, b) => isUnnamed(a) - isUnnamed(b));
  for (const entry of wanted) {
    const at = found.findIndex(
      ([name, sources]) => (isUnnamed(entry) || name === entry[0]) && sources === sorted(entry[1]),
    );
    if (at < 0) return false;
    found.splice(at, 1);
  }
  return found.length === 0;
}

describe('the compiled models of the dbt projects', () => {
  test.each([
    'v9-snowflake-dbt-docs',
    'v11-fivetran-shopify',
    'v12-fivetran-shopify',
    'v12-snowflake-jaffle-semantic',
    'v12-duckdb-bouncer',
  ])('%s: all are read, and 99%% of their catalog columns are traced', async (project) => {
    const manifest = JSON.parse(read('dbt', project, 'manifest.json'));
    const catalog = JSON.parse(read('dbt', project, 'catalog.json'));
    const columnsOf = ({ columns }) =>
      Object.values(columns)
        .sort((a, b) => a.index - b.index)
        .map(({ name }) => name);
    const schemas = Object.values({ ...catalog.nodes, ...catalog.sources }).map((entry) => ({
      name: [entry.metadata.database, entry.metadata.schema, entry.metadata.name],
      columns: columnsOf(entry),
    }));
    const models = Object.values(manifest.nodes).filter(
      (it) => it.resource_type === 'model' && it.language === 'sql' && it.compiled_code,
    );

    const errors = [];
    const untraced = [];
    let total = 0;
    for (const { unique_id: id, compiled_code: sql } of models) {
      const [{ columns, problems }] = await analyzer.analyze({
        sql,
        dialect: manifest.metadata.adapter_type,
        schemas,
      });
      errors.push(
        ...problems
          .filter(({ severity }) => severity === 'ERROR')
          .map(({ message }) => `${id}: ${message}`),
      );
      const traced = new Set(
        columns.filter((it) => it.traced).map(({ name }) => name.toLowerCase()),
      );
      const names = catalog.nodes[id] ? columnsOf(catalog.nodes[id]) : [];
      untraced.push(
        ...names.filter((name) => !traced.has(name.toLowerCase())).map((name) => `${id}.${name}`),
      );
      total += names.length;
    }
    console.log(
      `${project}: ${models.length} models, ${total - untraced.length} of ${total} columns. Not traced:`,
      untraced,
    );
    expect(errors).toEqual([]);
    expect(untraced.length).toBeLessThanOrEqual(total / 100);
  });
});
