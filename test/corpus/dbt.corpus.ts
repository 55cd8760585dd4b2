import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { impactOf, importDbt } from '../connectors/dbt/importDbt';
import { scratchFolder } from '../support/scratch';
import { useServer } from '../support/TestServer';

const corpus = process.env.HEADWATER_CORPUS;
if (!corpus) throw new Error('Set HEADWATER_CORPUS to the folder of the public test material.');

jest.setTimeout(300_000);

const server = useServer();
const folderOf = (name) => join(corpus, 'dbt', name);
const read = (name, file) => readFileSync(join(folderOf(name), file), 'utf8');
const NODE_TYPES = ['model', 'seed', 'source', 'snapshot', 'exposure', 'semantic_model', 'metric'];

async function resources(fields, types?) {
  const all = [];
  for (let after, more = true; more;) {
    const { page } = await server.query(
      `query ($types: [String!], $after: String) {
        page: resources(types: $types, first: 500, after: $after) { nodes { ${fields} } pageInfo { hasNextPage endCursor } }
      }`,
      { types, after },
    );
    all.push(...page.nodes);
    [after, more] = [page.pageInfo.endCursor, page.pageInfo.hasNextPage];
  }
  return all;
}

async function wholeGraph() {
  const edges = '(first: 1000) { edges { node { uri } clauses } }';
  const all = await resources(
    `uri properties definers { uri } upstream${edges} upstreamFields${edges}`,
  );
  const sorted = ({ edges }) => edges.map(({ node, clauses }) => `${node.uri} ${clauses}`).sort();
  return new Map(
    all.map((it) => [
      it.uri,
      { ...it, upstream: sorted(it.upstream), upstreamFields: sorted(it.upstreamFields) },
    ]),
  );
}

test.each(readdirSync(join(corpus, 'dbt')))(
  '%s has the lineage of its parent_map',
  async (name) => {
    const run = await importDbt(server, folderOf(name));
    const types = NODE_TYPES.map((type) => `dbt_${type}`);
    const nodes = await resources(
      `properties upstream(types: ${JSON.stringify(types)}) { nodes { properties } }`,
      types,
    );
    await server.deleteSource(run.source.name);

    const isImported = (id) => NODE_TYPES.includes(id.split('.')[0]);
    const idOf = ({ properties }) => properties.unique_id;
    const expected = Object.entries(JSON.parse(read(name, 'manifest.json')).parent_map)
      .filter(([id]) => isImported(id))
      .map(([id, parents]) => [id, [...new Set(parents.filter(isImported))].sort()]);
    expect(run.invalid).toBe(0);
    expect(run.problems.filter(({ code }) => !code.startsWith('DBT_'))).toEqual([]);
    expect(
      new Map(nodes.map((node) => [idOf(node), node.upstream.nodes.map(idOf).sort()])),
    ).toEqual(new Map(expected));
  },
);

describe('v12-fivetran-shopify', () => {
  const name = 'v12-fivetran-shopify';
  const project = 'dbt.shopify_integration_tests';
  let run;

  beforeAll(async () => {
    run = await importDbt(server, folderOf(name));
  });

  test('has 206 nodes with 194 edges, and warns of 55 documented columns', async () => {
    const nodes = await resources('upstream { totalCount }', [
      'dbt_model',
      'dbt_seed',
      'dbt_source',
    ]);
    expect(nodes).toHaveLength(206);
    expect(nodes.reduce((sum, node) => sum + node.upstream.totalCount, 0)).toBe(194);
    expect(run.problems.map(({ code }) => code)).toEqual(Array(55).fill('DBT_COLUMN_NOT_FOUND'));

    const fields = 'direct: upstream { totalCount } all: upstream(depth: -1) { totalCount }';
    expect(await server.resource(`${project}.model.shopify.shopify__daily_shop`, fields)).toEqual({
      direct: { totalCount: 5 },
      all: { totalCount: 60 },
    });
  });

  test('has all 120 models analysed, and 99% of their catalog columns traced or constant', async () => {
    const models = await resources(
      'properties columns { resource { properties upstreamFields { totalCount } } }',
      ['dbt_model'],
    );
    const isAnalysed = ({ columns }) =>
      columns.some(({ resource }) => resource.properties.lineage_status);
    expect(models.filter(isAnalysed)).toHaveLength(120);

    const columns = models
      .filter((model) => model.properties.catalog)
      .flatMap((model) => model.columns.map((it) => it.resource));
    const withStatus = (status) =>
      columns.filter((column) => column.properties.lineage_status === status);
    const traced = withStatus('traced').filter(
      (column) => column.upstreamFields.totalCount > 0,
    ).length;
    const constant = withStatus('constant').length;
    process.stdout.write(
      `Of ${columns.length} catalog columns, ${traced} are traced and ${constant} constant.\n`,
    );
    expect((traced + constant) / columns.length).toBeGreaterThanOrEqual(0.99);
  });

  test('ends the impact of a column at the last model that selects it', async () => {
    const raw = 'postgres.default.postgres.public.shopify_order_data';
    const staged = 'postgres.default.postgres.public_shopify.stg_shopify__order_tmp';
    const affected = await impactOf(server, `${raw}.column.processing_method`);
    expect(
      Object.keys(affected)
        .filter((uri) => uri.startsWith('postgres.'))
        .sort(),
    ).toEqual([raw, staged, `${staged}.column.processing_method`]);
    expect(Object.keys(affected).filter((uri) => uri.includes('.model.'))).toEqual([
      expect.stringMatching(/\.stg_shopify__order_tmp$/),
    ]);
  });

  test('loses nothing without its catalog', async () => {
    const again = await importDbt(
      server,
      scratchFolder({ 'manifest.json': read(name, 'manifest.json') }),
    );
    expect(again).toMatchObject({ unchanged: run.created, created: 0, updated: 0, removed: 0 });
  });

  test('is unchanged when built into another schema and mapped back', async () => {
    const moved = (file) => [
      file,
      read(name, file).replace(/(?<=")public(?=(_shopify)?\\?")/g, 'pr_7'),
    ];
    const folder = scratchFolder(Object.fromEntries(['manifest.json', 'catalog.json'].map(moved)));
    const dryRun = await importDbt(server, folder, '--dry-run', '--map-schema', 'pr_7=public');
    expect(dryRun).toMatchObject({ unchanged: run.created, created: 0, updated: 0, removed: 0 });
  });

  test('gives the same graph after v11 as alone', async () => {
    const alone = await wholeGraph();
    await server.deleteSource(project);
    await importDbt(server, folderOf('v11-fivetran-shopify'));
    await importDbt(server, folderOf(name), '--force');
    expect(await wholeGraph()).toEqual(alone);
  });
});
