import { addTable, PREFIX } from './connectors/databricks/fill';
import { StandIn, TOKEN } from './connectors/databricks/StandIn';
import { dbtProject } from './connectors/dbt/artifacts';
import { impactOf } from './connectors/dbt/importDbt';
import { repository, writeExports } from './connectors/vividime/repository';
import { event } from './ingest/openlineage/events';
import { observe } from './support/observe';
import { scratchFile } from './support/scratch';
import { useServer } from './support/TestServer';

// An Airflow job loads a file into a Databricks table, from which a dbt model builds another.
// A Vividime dashboard and a custom one read that, and so does a Databricks view.
const FILE = 's3.lake.orders';
const JOB = 'job.airflow.load';
const RAW = `${PREFIX}.shop.raw.orders`;
const ORDERS = `${PREFIX}.shop.public.orders`;
const VIEW = `${PREFIX}.shop.public.amounts`;
const MODEL = 'dbt.shop.model.shop.orders';
const BOARD = 'vividime.default.board';
const CUSTOM = 'bi.revenue';

const server = useServer();
let workspace;

async function run(...args) {
  const env = { DATABRICKS_TOKEN: TOKEN };
  expect(await server.cli(args, { env })).toMatchObject({ code: 0 });
}

const SOURCES = {
  [PREFIX]: () => run('crawl', 'databricks', '--host', workspace.url, '--warehouse-id', 'wh1'),

  'dbt.shop': () => {
    const project = dbtProject('shop', { schema: 'public' });
    const raw = project.add('source.raw.orders', {
      schema: 'raw',
      columns: { id: 'int', cents: 'int' },
    });
    project.add('model.orders', {
      parents: [raw],
      sql: "select id, cents / 100 as amount, 'paid' as status from shop.raw.orders",
      columns: { id: 'int', amount: 'double', status: 'string' },
    });
    return run('import', 'dbt', project.write({ metadata: { adapter_type: 'databricks' } }));
  },

  openlineage: () => {
    const file = { namespace: 's3://lake', name: 'orders' };
    const columnLineage = { fields: { cents: { inputFields: [{ ...file, field: 'price' }] } } };
    const raw = {
      namespace: 'databricks://127.0.0.1',
      name: 'shop.raw.orders',
      facets: { columnLineage },
    };
    const loaded = JSON.stringify(event('COMPLETE', 'run', 1, [file], [raw]));
    return run('import', 'openlineage', scratchFile('event.json', loaded));
  },

  'vividime.default': () => run('import', 'vividime', writeExports(repository())),

  custom: () => {
    const reads = { upstream: [ORDERS], upstream_fields: [`${ORDERS}.column.amount`] };
    return server.upload('custom', [observe(CUSTOM, 'looker_dashboard', {}, reads)]);
  },
};

beforeAll(async () => {
  workspace = await StandIn.start();
  await addTable(workspace, 'shop.raw.orders', ['id int', 'cents int']);
  await addTable(workspace, 'shop.public.orders', ['id int', 'amount double', 'status']);
  await addTable(workspace, 'shop.public.amounts', ['amount double'], {
    type: 'VIEW',
    sql: 'SELECT amount FROM orders',
  });

  await run('alias', 'set', 'databricks.default', PREFIX);
  await run('alias', 'set', 'vividime.default.warehouse', PREFIX);
  for (const load of Object.values(SOURCES)) await load();
  const at = new Date().toISOString();
  await server.recordUsage('views', [
    { user: 'cfo@example.com', resource: BOARD, at },
    { user: 'analyst@example.com', resource: CUSTOM, at },
  ]);
});
afterAll(() => workspace.stop());

test('each table is one resource, on which the warehouse has the last word', async () => {
  const { resources } = await server.query(
    '{ resources(types: ["table"]) { nodes { uri name } } }',
  );
  const named = resources.nodes.filter(({ name }) => name === 'orders').map(({ uri }) => uri);
  expect(named.sort()).toEqual([ORDERS, RAW, FILE]);

  const sourcesOf = async (uri) =>
    (await server.resource(uri, 'sources { name }')).sources.map(({ name }) => name).sort();
  expect(await sourcesOf(RAW)).toEqual([PREFIX, 'dbt.shop', 'openlineage']);
  expect(await sourcesOf(ORDERS)).toEqual([PREFIX, 'dbt.shop', 'vividime.default']);
  expect(await server.resource(ORDERS, 'subtype definer { uri }')).toEqual({
    subtype: 'base_table',
    definer: { uri: MODEL },
  });
});

test('the graph is connected from the file to the dashboards', async () => {
  expect(await server.uris(FILE, 'downstream(depth: -1)')).toEqual(
    expect.arrayContaining([JOB, RAW, ORDERS, VIEW, BOARD, CUSTOM]),
  );
});

test('impact on a raw column reaches the dashboards and their users', async () => {
  const column = `${FILE}.column.price`;
  expect(await impactOf(server, column)).toMatchObject({
    [`${RAW}.column.cents`]: 'WHOLE',
    [`${VIEW}.column.amount`]: 'WHOLE',
    [MODEL]: 'PARTIAL',
    [BOARD]: 'WHOLE',
    [CUSTOM]: 'WHOLE',
  });
  const { impact } = await server.query(
    `{ impact(uris: ["${column}"]) { users { nodes { name } } } }`,
  );
  expect(impact.users.nodes.map(({ name }) => name).sort()).toEqual([
    'analyst@example.com',
    'cfo@example.com',
  ]);
});

test.each(Object.keys(SOURCES))("deleting %s leaves the other sources' edges", async (source) => {
  const before = await edges();
  const others = before.filter((edge) => edge.source !== source);
  expect(others.length).toBeLessThan(before.length);

  await server.deleteSource(source);
  expect(await edges()).toEqual(others);
  await SOURCES[source]();
  expect(await edges()).toEqual(before);
});

/** Each lineage edge once for each source that declares it. */
async function edges() {
  const list = 'edges { node { uri } sources { name } }';
  const { resources } = await server.query(`{ resources(first: 1000) { nodes {
    uri upstream { ${list} } upstreamFields { ${list} } } } }`);
  return resources.nodes
    .flatMap(({ uri, upstream, upstreamFields }) =>
      [...upstream.edges, ...upstreamFields.edges].flatMap(({ node, sources }) =>
        sources.map(({ name }) => ({ edge: `${node.uri} > ${uri}`, source: name })),
      ),
    )
    .sort((a, b) => a.edge.localeCompare(b.edge) || a.source.localeCompare(b.source));
}
