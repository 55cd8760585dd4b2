import { createHash } from 'node:crypto';
import { useServer } from '../../support/TestServer';
import { dbtProject } from './artifacts';
import { columnsOf, fieldsOf, impactOf, importDbt } from './importDbt';

const server = useServer();

describe('a project with every kind of node', () => {
  const node = (id) => `dbt.shop.${id.replace('.', '.shop.')}`;
  const table = (name) => `postgres.default.shop.${name}`;
  let run;

  beforeAll(async () => {
    const { add, write } = dbtProject('shop');
    const rawColumns = { ID: 'integer', Amount: 'numeric(9,2)', status: 'text', note: 'text' };
    add('seed.orders', { schema: 'raw', columns: rawColumns, description: 'Loaded by hand.' });
    const source = add('source.raw.orders', {
      schema: 'raw',
      description: 'As the shop sends them.',
      documented: [{ name: 'amount', description: 'In euros.' }, { name: 'stauts' }],
    });
    const paidSql = `select id, amount from "shop"."raw"."orders" where status = 'paid'`;
    const paid = add('model.paid', {
      parents: [source],
      sql: paidSql,
      config: { materialized: 'ephemeral' },
    });
    const cte = ` __dbt__cte__paid as (\n${paidSql}\n)`;
    const revenue = add('model.revenue', {
      parents: [paid],
      sql: `with ${cte} select id, amount * 2 as gross, 1 as one from __dbt__cte__paid order by id`,
      extra_ctes: [{ id: paid.unique_id, sql: cte }],
      raw_code: "select … from {{ ref('paid') }}",
      columns: { id: 'integer', gross: 'numeric', one: 'integer' },
      group: 'finance',
      config: { materialized: 'table', tags: ['daily'], meta: { tier: 1 } },
    });
    const semantic = add('semantic_model.sales', {
      parents: [revenue],
      entities: [{ name: 'order', type: 'primary', expr: 'id' }],
      measures: [{ name: 'total', agg: 'sum', expr: 'gross + 0' }],
      dimensions: [{ name: 'one', type: 'categorical' }],
    });
    add('metric.takings', {
      parents: [semantic],
      type_params: { input_measures: [{ name: 'total' }] },
    });
    add('exposure.board', {
      parents: [revenue],
      type: 'dashboard',
      owner: { email: 'analyst@example.com' },
    });
    for (const version of [1, 2]) {
      add(`model.plan.v${version}`, {
        name: 'plan',
        alias: `plan_v${version}`,
        version,
        latest_version: 2,
        language: 'python',
        compiled_code: 'import pandas',
      });
    }
    const test = add('test.not_null', { parents: [revenue] });
    const disabled = add('model.old', { config: { enabled: false } });
    add('analysis.look', { parents: [revenue] });
    add('model.targets', {
      parents: [test, disabled],
      sql: 'select rate as share, 1 as goal from finance.rates',
      documented: [
        {
          name: 'share',
          meta: {
            'euno.ai/additional_upstream_depedencies': ['metric.takings', 'model.shop.plan'],
          },
        },
        {
          name: 'goal',
          config: { meta: { 'euno.ai/additional_upstream_dependencies': ['metric.shop.taking'] } },
        },
      ],
    });
    const groups = { finance: { name: 'finance', owner: { email: ['finance@example.com'] } } };
    run = await importDbt(server, write({ groups }));
  });

  test('leaves out tests, analyses and disabled nodes, even where they are parents', async () => {
    expect(run).toMatchObject({ source: { name: 'dbt.shop' }, invalid: 0 });
    const ids = [
      'exposure.board',
      'metric.takings',
      'model.paid',
      'model.plan.v1',
      'model.plan.v2',
      'model.revenue',
      'model.targets',
      'seed.orders',
      'semantic_model.sales',
      'source.raw.orders',
    ];
    expect(await server.uris('dbt.shop', 'children')).toEqual(ids.map(node));
    expect(await server.uris(node('model.targets'), 'upstream')).toEqual([]);
  });

  test('links nodes through an ephemeral model, and tables past it', async () => {
    expect(await server.uris(node('model.revenue'), 'upstream')).toEqual([node('model.paid')]);
    expect(await server.uris(node('model.paid'), 'defines')).toEqual([]);
    expect(await server.uris(table('analytics.revenue'), 'upstream')).toEqual([
      table('raw.orders'),
    ]);
  });

  test('describes a table, under its schema and database', async () => {
    const fields =
      'subtype tags meta rawCode properties containerChain { type name } definer { uri rawCode }';
    expect(await server.resource(table('analytics.revenue'), fields)).toMatchObject({
      subtype: 'base_table',
      tags: ['daily'],
      meta: { tier: 1 },
      rawCode: null,
      properties: { native_owners: ['finance@example.com'], database_technology: 'postgres' },
      containerChain: [
        { type: 'database_schema', name: 'analytics' },
        { type: 'database', name: 'shop' },
      ],
      definer: { uri: node('model.revenue'), rawCode: "select … from {{ ref('paid') }}" },
    });
  });

  test('makes one table of a seed and a source', async () => {
    expect(await server.resource(table('raw.orders'), 'description definers { uri }')).toEqual({
      description: 'Loaded by hand.',
      definers: [{ uri: node('seed.orders') }, { uri: node('source.raw.orders') }],
    });
  });

  test('takes columns from the catalog, and their descriptions from the manifest', async () => {
    const fields = 'columns { name ordinal normalizedDataType resource { description } }';
    const { columns } = await server.resource(table('raw.orders'), fields);
    expect(columns.map((column) => column.name)).toEqual(['ID', 'Amount', 'status', 'note']);
    expect(columns[1]).toEqual({
      name: 'Amount',
      ordinal: 2,
      normalizedDataType: 'decimal',
      resource: { description: 'In euros.' },
    });
    expect(run.problems).toContainEqual(
      expect.objectContaining({
        code: 'DBT_COLUMN_NOT_FOUND',
        message: expect.stringContaining(
          '"stauts", which is not in the catalog. Did you mean "status"?',
        ),
      }),
    );
    expect(await server.uris(node('model.revenue.column.gross'), 'defines')).toEqual([
      table('analytics.revenue.column.gross'),
    ]);
  });

  test('traces columns between nodes, and between tables', async () => {
    expect(await columnsOf(server, node('model.paid'))).toEqual(['id', 'amount']);
    expect(
      await server.uris(node('model.revenue.column.gross'), 'upstreamFields(depth: -1)'),
    ).toEqual([node('model.paid.column.amount'), node('source.raw.orders.column.amount')]);
    expect(await fieldsOf(server, table('analytics.revenue.column.gross'))).toEqual({
      [table('raw.orders.column.amount')]: ['SELECT'],
    });
    const { properties } = await server.resource(
      table('analytics.revenue.column.one'),
      'properties',
    );
    expect(properties.lineage_status).toBe('constant');
  });

  test("gives a table its ephemeral parent's statement-level dependencies too", async () => {
    expect(await fieldsOf(server, node('model.revenue'))).toEqual({
      [node('model.paid.column.id')]: ['ORDER_BY'],
    });
    expect(await fieldsOf(server, table('analytics.revenue'))).toEqual({
      [table('raw.orders.column.id')]: ['ORDER_BY'],
      [table('raw.orders.column.status')]: ['WHERE'],
    });
  });

  test('puts the semantic layer and exposures downstream of the warehouse', async () => {
    const measure = node('semantic_model.sales.measure.total');
    expect(await server.uris(node('metric.takings'), 'upstream')).toEqual([
      node('semantic_model.sales'),
      measure,
    ]);
    expect(await server.uris(measure, 'upstreamFields')).toEqual([
      node('model.revenue.column.gross'),
      table('analytics.revenue.column.gross'),
    ]);
    expect(await server.uris(table('analytics.revenue'), 'downstream')).toEqual([
      node('exposure.board'),
      node('semantic_model.sales'),
    ]);
  });

  test('lets impact follow a filtered column, and stop at an unused one', async () => {
    expect(await impactOf(server, table('raw.orders.column.status'))).toMatchObject({
      [table('analytics.revenue')]: 'WHOLE',
      [node('exposure.board')]: 'WHOLE',
      [node('metric.takings')]: 'WHOLE',
    });
    expect(await impactOf(server, table('raw.orders.column.note'))).toEqual({
      [table('raw.orders')]: 'PARTIAL',
      [node('seed.orders')]: 'PARTIAL',
      [node('source.raw.orders')]: 'PARTIAL',
    });
  });

  test('adds what a column declares in meta, and tables named without ref', async () => {
    const declared = [node('metric.takings'), node('model.plan.v2')];
    expect(await server.uris(table('analytics.targets.column.share'), 'upstream')).toEqual(
      declared,
    );
    expect(await server.uris(table('analytics.targets'), 'upstream')).toEqual([
      ...declared,
      table('finance.rates'),
    ]);
    expect(run.problems.find(({ code }) => code === 'DBT_UNKNOWN_REFERENCE').message).toContain(
      'Did you mean "metric.shop.takings"?',
    );
  });
});

test('without a catalog, learns of columns from the models that read them', async () => {
  const { add, write } = dbtProject('bare');
  const source = add('source.raw.events');
  const all = add('model.copy', {
    parents: [source],
    sql: 'select * from "bare"."analytics"."events"',
  });
  add('model.kinds', {
    parents: [all],
    sql: 'select kind as constructor from "bare"."analytics"."copy"',
  });
  await importDbt(server, write({ withCatalog: false }));
  const prefix = 'postgres.default.bare.analytics';
  expect(
    await server.uris(`${prefix}.kinds.column.constructor`, 'upstreamFields(depth: -1)'),
  ).toEqual([`${prefix}.copy.column.kind`, `${prefix}.events.column.kind`]);
  expect(await columnsOf(server, `${prefix}.events`)).toEqual(['kind']);
});

test('SQL that cannot be read costs only its own model', async () => {
  const { add, write } = dbtProject('odd');
  const broken = add('model.broken', { sql: 'select (((', columns: { id: 'integer' } });
  const sql =
    'select id from "odd"."analytics"."broken" where id > (select max(id) from "odd"."analytics"."log")';
  add('model.log', { parents: [broken], sql, columns: { id: 'integer' } });
  const { problems } = await importDbt(server, write());
  expect(problems.map(({ uri }) => uri)).toEqual(['dbt.odd.model.odd.broken']);
  expect(await fieldsOf(server, 'postgres.default.odd.analytics.log')).toEqual({
    'postgres.default.odd.analytics.broken.column.id': ['WHERE'],
  });
});

test("finds an old manifest's project by its MD5, and takes other names from flags", async () => {
  const { add, write } = dbtProject('old');
  add('seed.a', { package_name: 'library' });
  add('seed.b');
  const project_id = createHash('md5').update('old').digest('hex');
  const folder = write({ metadata: { project_name: undefined, project_id } });
  expect((await importDbt(server, `${folder}/target`)).source.name).toBe('dbt.old');

  await importDbt(
    server,
    `${folder}/target/manifest.json`,
    '--project',
    'new',
    '--platform-id',
    'db.example.com',
  );
  expect(await server.uris('dbt.new.seed.old.b', 'defines')).toEqual([
    'postgres.db.example.com.old.analytics.b',
  ]);
});

test('imports a cycle of ephemeral models, which "dbt parse" lets through', async () => {
  const { add, write } = dbtProject('loop');
  const config = { materialized: 'ephemeral' };
  const first = add('model.first', { config, parents: [add('seed.start')] });
  const second = add('model.second', { config, parents: [first] });
  first.depends_on.nodes.push(second.unique_id);
  add('model.end', { parents: [second] });
  await importDbt(server, write());
  const prefix = 'postgres.default.loop.analytics';
  expect(await server.uris(`${prefix}.end`, 'upstream')).toEqual([`${prefix}.start`]);
});
