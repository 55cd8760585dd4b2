import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { observe } from '../support/observe';
import { scratchFolder } from '../support/scratch';
import { useServer } from '../support/TestServer';

const corpus = process.env.HEADWATER_CORPUS;
if (!corpus) throw new Error('Set HEADWATER_CORPUS to the folder of the public test material.');

const [V11, V12] = ['v11', 'v12'].map((it) => join(corpus, 'dbt', `${it}-fivetran-shopify`));
const read = (folder, file) => readFileSync(join(folder, file), 'utf8');

const SCHEMA = 'shopify_integration_tests_10';
const MODELS = `postgres.default.postgres.${SCHEMA}_shopify_dev`;
const ORDERS = `${MODELS}.shopify__orders`;
const DASHBOARD = 'bi.orders';

const server = useServer();
let before: Awaited<ReturnType<typeof wholeLineage>>;

beforeAll(async () => {
  expect(await server.cli(['import', 'dbt', V11])).toMatchObject({ code: 0 });
  const reads = { upstream: [ORDERS], upstream_fields: [`${ORDERS}.column.total_price`] };
  await server.upload('bi', [observe(DASHBOARD, 'looker_dashboard', {}, reads)]);
  before = await wholeLineage(await observedUris());
});

test('v12 names every table that would go, and leaves the graph as it was', async () => {
  const { code, changes, affected } = await gate(V12);
  // v12 is built into other schemas, so none of v11's tables stays.
  const { nodes } = JSON.parse(read(V11, 'catalog.json'));
  const tables = Object.values<{ metadata }>(nodes).map(({ metadata }) =>
    ['postgres.default', metadata.database, metadata.schema, metadata.name].join('.'),
  );
  expect(code).toBe(1);
  expect(uris(changes)).toEqual(tables.sort());
  expect(changes.every(({ change }) => change === 'REMOVED')).toBe(true);
  expect(affected).toMatchObject([{ uri: DASHBOARD, extent: 'WHOLE', path: [ORDERS, DASHBOARD] }]);
  expect(await wholeLineage(await observedUris())).toEqual(before);
});

test('one column dropped from the catalog is caught, through to the dashboard', async () => {
  const folder = without('model.shopify_source.stg_shopify__order', 'total_price');
  const { code, changes, affected } = await gate(folder, 'type ~ "dashboard"');
  expect(code).toBe(1);
  expect(uris(changes)).toEqual([`${MODELS}.stg_shopify__order.column.total_price`]);
  expect(uris(affected.filter(({ failsGate }) => failsGate))).toEqual([DASHBOARD]);
  expect(uris(affected)).toContain(`${ORDERS}.column.total_price`);
  expect(uris(affected)).not.toContain(`${MODELS}.stg_shopify__order`);
});

test('a dropped column that nothing reads is named, and passes', async () => {
  const { code, changes, affected } = await gate(without('model.shopify.shopify__orders', 'note'));
  expect(uris(changes)).toEqual([`${ORDERS}.column.note`]);
  expect({ code, affected }).toEqual({ code: 0, affected: [] });
});

test('the unchanged project passes when built into another schema', async () => {
  const rebuilt = (file) => [file, read(V11, file).replaceAll(SCHEMA, 'pr_7')];
  const folder = scratchFolder(Object.fromEntries(['manifest.json', 'catalog.json'].map(rebuilt)));
  expect(await gate(folder, '--map-schema', `pr_7=${SCHEMA}`)).toMatchObject({
    code: 0,
    passed: true,
    changes: [],
  });
});

test("after v12, a moment before it shows v11's lineage exactly", async () => {
  const { stdout } = await server.cli(['import', 'dbt', V12, '--force', '--json']);
  const { status, startedAt } = JSON.parse(stdout);
  expect(status).toBe('SUCCEEDED');
  expect(await server.resource(ORDERS, 'observed')).toEqual({ observed: false });
  expect(await wholeLineage([...before.keys()], startedAt)).toEqual(before);
});

async function gate(folder: string, ...flags: string[]) {
  const command = ['import', 'dbt', folder, '--json', '--dry-run', '--fail-on-impact', ...flags];
  const { code, stdout } = await server.cli(command);
  return { code, ...JSON.parse(stdout).gate };
}

/** v11, with one column missing from its catalog. */
function without(model: string, column: string) {
  const catalog = JSON.parse(read(V11, 'catalog.json'));
  delete catalog.nodes[model].columns[column];
  return scratchFolder({
    'manifest.json': read(V11, 'manifest.json'),
    'catalog.json': JSON.stringify(catalog),
  });
}

async function observedUris() {
  const { resources } = await server.query(
    '{ resources(first: 10000) { totalCount nodes { uri } } }',
  );
  expect(resources.nodes).toHaveLength(resources.totalCount);
  return uris(resources.nodes);
}

/** For each resource, what lies one hop from it. Both ways, so that an added edge shows too. */
async function wholeLineage(all: string[], asOf?: string) {
  const traversals = ['upstream', 'downstream', 'upstreamFields', 'downstreamFields'];
  const fields = traversals.map((name) => `${name}(first: 1000) { nodes { uri } }`);
  const lineage = new Map<string, string[][]>();
  for (let start = 0; start < all.length; start += 100) {
    const batch = all.slice(start, start + 100);
    const selections = batch.map(
      (uri, index) => `r${index}: resource(uri: ${JSON.stringify(uri)}, asOf: $asOf) { ...hops }`,
    );
    const answer = await server.query(
      `query ($asOf: DateTime) { ${selections} } fragment hops on Resource { ${fields} }`,
      { asOf },
    );
    for (const [index, uri] of batch.entries()) {
      lineage.set(
        uri,
        traversals.map((name) => uris(answer[`r${index}`][name].nodes)),
      );
    }
  }
  return lineage;
}

function uris(list: { uri: string }[]) {
  return list.map(({ uri }) => uri).sort();
}
