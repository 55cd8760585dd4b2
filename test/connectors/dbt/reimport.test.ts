import { readFileSync } from 'node:fs';
import { scratchFile, scratchFolder } from '../../support/scratch';
import { useServer } from '../../support/TestServer';
import { dbtProject } from './artifacts';
import { columnsOf, fieldsOf, importDbt } from './importDbt';

const server = useServer();
const UNCHANGED = { created: 0, updated: 0, removed: 0 };

/** A source, a view of all its columns, and a mart in a custom schema. */
function project(
  name,
  { schema = 'analytics', columns = ['id', 'total'], select = 'id', mart = true } = {},
) {
  const { add, write } = dbtProject(name, { schema });
  const types = Object.fromEntries(columns.map((column) => [column, 'integer']));
  const source = add('source.raw.orders', {
    schema: 'raw',
    columns: types,
    documented: [{ name: 'gone' }],
  });
  const staged = add('model.staged', {
    parents: [source],
    sql: `select * from ${source.relation_name}`,
    columns: types,
  });
  if (mart) {
    add('model.mart', {
      parents: [staged],
      schema: `${schema}_marts`,
      config: { schema: 'marts' },
      sql: `select ${select} from ${staged.relation_name} join ${schema}.outside o on o.key = staged.id`,
      columns: { id: 'integer' },
    });
  }
  return write;
}

const messageOf = (run, code) => run.problems.find((problem) => problem.code === code)?.message;

test('an import without a catalog or compiled code changes nothing, and says why', async () => {
  const write = project('same', { select: 'staged.id' });
  await importDbt(server, write());
  expect(await importDbt(server, write())).toMatchObject(UNCHANGED);

  const run = await importDbt(server, write({ withCatalog: false, compiled: false }));
  expect(run).toMatchObject(UNCHANGED);
  expect(messageOf(run, 'DBT_NO_CATALOG')).toContain('The columns known before are kept for 3');
  expect(messageOf(run, 'DBT_NO_COMPILED_CODE')).toContain('an earlier import is kept for 2');
});

test('an import into a source without open properties is refused with the remedy', async () => {
  await server.query('mutation { configureSource(name: "dbt.closed", priority: 1) { name } }');
  const { code, stderr } = await server.cli(['import', 'dbt', project('closed')()]);
  expect([code, stderr]).toEqual([1, expect.stringContaining('Set its openProperties')]);
});

test('what is kept does not keep a removed model or a dropped column alive', async () => {
  await importDbt(server, project('less')());
  await importDbt(
    server,
    project('less', { mart: false })({ withCatalog: false, compiled: false }),
  );
  for (const uri of [
    'dbt.less.model.less.mart',
    'postgres.default.less.analytics_marts.mart.column.id',
  ]) {
    expect(await server.resource(uri, 'uri')).toBeNull();
  }

  await importDbt(server, project('less', { mart: false, columns: ['id'] })({ compiled: false }));
  const staged = 'postgres.default.less.analytics.staged';
  expect(await server.resource(`${staged}.column.total`, 'uri')).toBeNull();
  expect(await fieldsOf(server, `${staged}.column.id`)).toEqual({
    'postgres.default.less.raw.orders.column.id': ['SELECT'],
  });
});

test('kept columns and lineage follow a renamed schema, and new SQL adds its columns', async () => {
  await importDbt(server, project('moved')());
  await importDbt(
    server,
    project('moved', { schema: 'core' })({ withCatalog: false, compiled: false }),
  );
  const mart = 'postgres.default.moved.core_marts.mart';
  expect(await server.uris(`${mart}.column.id`, 'upstreamFields')).toEqual([
    'postgres.default.moved.core.staged.column.id',
  ]);
  expect(await server.resource('postgres.default.moved.analytics.staged', 'uri')).toBeNull();

  await importDbt(
    server,
    project('moved', { schema: 'core', select: 'id, total as due' })({ withCatalog: false }),
  );
  expect(await columnsOf(server, mart)).toEqual(['id', 'due']);
});

test("--map-schema reads a pull request's build as production", async () => {
  await importDbt(server, project('ci')());
  const dryRun = (options) =>
    importDbt(
      server,
      project('ci', { schema: 'pr_7', ...options })(),
      '--dry-run',
      '--map-schema',
      'PR_7=analytics',
    );
  const changes = async ({ id }) =>
    (
      await server.query(
        `{ run(id: ${id}) { edgeChanges { totalCount } resourceChanges(change: REMOVED) { nodes { uri } } } }`,
      )
    ).run;

  const unchanged = await dryRun({});
  expect(unchanged).toMatchObject({ created: 0, removed: 0 });
  expect((await changes(unchanged)).edgeChanges.totalCount).toBe(0);

  const { resourceChanges } = await changes(await dryRun({ columns: ['id'] }));
  expect(resourceChanges.nodes.map(({ uri }) => uri).sort()).toEqual([
    'dbt.ci.model.ci.staged.column.total',
    'dbt.ci.source.ci.raw.orders.column.total',
    'postgres.default.ci.analytics.staged.column.total',
    'postgres.default.ci.raw.orders.column.total',
  ]);
});

describe('bad input', () => {
  let manifest, catalog;
  const runCount = async () => (await server.query('{ runs { totalCount } }')).runs.totalCount;

  beforeAll(() => {
    const folder = project('bad')();
    [manifest, catalog] = ['manifest', 'catalog'].map((name) =>
      readFileSync(`${folder}/target/${name}.json`, 'utf8'),
    );
  });

  test.each([
    ['no such path', () => `${scratchFolder()}/nowhere`, /There is no file or folder/],
    [
      'a folder without a manifest',
      () => scratchFolder(),
      /no manifest.json in .* Run "dbt docs generate"/,
    ],
    [
      'a manifest cut short',
      () => scratchFile('manifest.json', manifest.slice(0, -20)),
      /cut short or is not JSON/,
    ],
    [
      'a catalog cut short',
      () => scratchFolder({ 'manifest.json': manifest, 'catalog.json': catalog.slice(0, 99) }),
      /catalog.json is cut short/,
    ],
    [
      'a catalog for a manifest',
      () => scratchFile('catalog.json', catalog),
      /not a dbt manifest: it is dbt's catalog file/,
    ],
    ['other JSON', () => scratchFile('manifest.json', 'null'), /not a dbt manifest/],
    [
      'an old manifest',
      () => scratchFile('manifest.json', manifest.replace('v12', 'v6')),
      /dbt 1.3 or later/,
    ],
    [
      'a node without a name',
      () => scratchFile('manifest.json', manifest.replace('"name":"mart",', '')),
      /At nodes\["model.bad.mart"\].name/,
    ],
  ])('%s is one line, and starts no run', async (_, path, message) => {
    const before = await runCount();
    const { code, stderr } = await server.cli(['import', 'dbt', path()]);
    expect([code, stderr.trim().split('\n')]).toEqual([1, [expect.stringMatching(message)]]);
    expect(await runCount()).toBe(before);
  });

  test('a --map-schema without its "=" is wrong usage', async () => {
    const { code, stderr } = await server.cli(['import', 'dbt', '.', '--map-schema', 'pr_7']);
    expect([code, stderr]).toEqual([2, expect.stringContaining('Expected FROM=TO')]);
  });
});
