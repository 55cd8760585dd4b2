import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { headwater } from '../../support/headwater';
import { scratchFile, scratchFolder } from '../../support/scratch';
import { useServer } from '../../support/TestServer';

const server = useServer();

function importSql(database, ...args) {
  const dialect = args.includes('--dialect') ? [] : ['--dialect', 'postgres'];
  return headwater([
    'import',
    'sql',
    ...args,
    ...dialect,
    '--default-database',
    database,
    '--url',
    server.url,
  ]);
}

/** The direct upstream fields, as `table.column` with their clauses. */
async function fieldsOf(uri) {
  const { upstreamFields } = await server.resource(
    uri,
    'upstreamFields(depth: 1) { edges { node { uri } clauses } }',
  );
  const short = (field) => field.replace(/^.*\.(\w+)\.column/, '$1');
  return upstreamFields.edges.map(({ node, clauses }) => `${short(node.uri)} ${clauses}`).sort();
}

test('scripts come before the DDL that they need, and writes to one table add up', async () => {
  const folder = scratchFolder({
    'a.sql': `create temp table t as select * from done; insert into totals select * from t;`,
    'b.sql': `update totals set total = refunds.amount from refunds where reason = 'late';`,
    'c/view.SQL': `create view done as select id, amount from everything where status = 'done';`,
    'd.sql': `create view everything as select * from orders;`,
    'e.sql': `alter table orders add column status text;`,
    'f.ddl': `create table orders (id int, amount numeric(9, 2), note text);
              create table totals (order_id bigint, total numeric);`,
    'notes.txt': 'Not SQL.',
  });
  const { code, stderr } = await importSql('etl', folder);
  expect([code, stderr]).toEqual([0, expect.not.stringContaining('Line')]);

  const at = (name) => `postgres.default.etl.public.${name}`;
  expect(await server.uris(at('totals'), 'upstream(depth: 1)')).toEqual([
    at('done'),
    at('refunds'),
  ]);
  expect(await fieldsOf(at('totals.column.total'))).toEqual([
    'done.amount SELECT',
    'refunds.amount SELECT',
  ]);
  expect(await fieldsOf(at('totals'))).toEqual(['refunds.reason WHERE']);
  expect(await fieldsOf(at('done'))).toEqual(['everything.status WHERE']);
  expect(await fieldsOf(at('done.column.id'))).toEqual(['everything.id SELECT']);
  expect(await fieldsOf(at('everything.column.status'))).toEqual(['orders.status SELECT']);
  expect(await server.resource(at('t'), 'uri')).toBeNull();
  expect(await server.resource(at('done'), 'subtype rawCode qualifiedCode')).toEqual({
    subtype: 'view',
    rawCode: null,
    qualifiedCode: expect.stringContaining(
      'select everything.id, everything.amount from etl.public.everything',
    ),
  });
  expect(
    (await server.resource(at('orders.column.amount'), 'properties')).properties,
  ).toMatchObject({
    ordinal_position: 2,
    native_data_type: 'numeric(9, 2)',
    normalized_data_type: 'decimal',
  });
});

test('a dump of Postgres is read without a warning', async () => {
  const dump = String.raw`\restrict key
SET client_encoding = 'UTF8';
SELECT pg_catalog.set_config('search_path', '', false);
CREATE FUNCTION app.touch() RETURNS trigger LANGUAGE plpgsql AS $_$ BEGIN NEW.at := now(); RETURN NEW; END; $_$;
CREATE TABLE app."Order.Lines" (
    id integer NOT NULL,
    at timestamp(3) with time zone DEFAULT now(),
    CONSTRAINT positive CHECK ((id > 0))
);
ALTER TABLE app."Order.Lines" OWNER TO admin;
CREATE TABLE app.returns (why text) INHERITS (app."Order.Lines");
CREATE MATERIALIZED VIEW app.recent AS
 SELECT returns.at FROM app.returns WHERE (returns.why ~~ 'a;%'::text)
  WITH NO DATA;
CREATE RULE keep AS ON DELETE TO app.returns DO INSTEAD ( SELECT 1; SELECT 2; );
COPY app.returns (why) FROM stdin;
it's; data
\.
ALTER TABLE ONLY app.returns ADD CONSTRAINT one PRIMARY KEY (id);
\unrestrict key
`;
  const { code, stderr } = await importSql(
    'dump',
    scratchFile('schema.sql', dump),
    '--platform-id',
    'db.example.com',
  );
  expect([code, stderr]).toEqual([0, expect.not.stringContaining('Line')]);
  const app = 'postgres.db.example.com.dump.app';
  expect(
    (await server.resource(`${app}.order%2elines.column.at`, 'properties')).properties,
  ).toMatchObject({
    native_data_type: 'timestamp(3) with time zone',
  });
  expect(await fieldsOf(`${app}.recent.column.at`)).toEqual(['returns.at SELECT']);
  expect(await server.resource(`${app}.recent`, 'subtype')).toEqual({
    subtype: 'materialized_view',
  });
  expect(await fieldsOf(`${app}.recent`)).toEqual(['returns.why WHERE']);
});

test('an import retires what left its folder, unless some SQL could not be read', async () => {
  const folder = scratchFolder({
    'a.sql': 'create table a (x int)',
    'b.sql': 'create table b (x int)',
  });
  const exists = async (name) =>
    (await server.resource(`postgres.default.gone.public.${name}`, 'uri')) !== null;
  await importSql('gone', folder);
  await importSql('gone', scratchFile('other.sql', 'create table other (x int)'));

  writeFileSync(join(folder, 'b.sql'), '\ncreate table b (x int;\ncreate table c (x int)');
  const { stderr } = await importSql('gone', folder);
  expect(stderr).toContain('b.sql: Line 2, column 16: this ( is never closed.');
  expect([await exists('b'), await exists('c')]).toEqual([true, true]);

  rmSync(join(folder, 'b.sql'));
  await importSql('gone', folder);
  expect(await Promise.all(['a', 'b', 'c', 'other'].map(exists))).toEqual([
    true,
    false,
    false,
    true,
  ]);
});

test('a script saved as UTF-16 needs its encoding named', async () => {
  const script = '\ufeffCREATE TABLE [dbo].[Maße] ([Id] [int] NOT NULL) ON [PRIMARY]\r\nGO\r\n';
  const file = scratchFile('script.sql', Buffer.from(script, 'utf16le'));
  expect(await importSql('wide', file, '--dialect', 'mssql')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('is not UTF-8 text'),
  });
  await importSql('wide', file, '--dialect', 'mssql', '--encoding', 'utf-16le');
  const { properties } = await server.resource(
    'sqlserver.default.wide.dbo.maße.column.id',
    'properties',
  );
  expect(properties).toMatchObject({ name: 'Id', native_data_type: 'int' });
});

test.each([
  [() => [scratchFolder({ 'a.txt': '' })], 'holds no .sql, .ddl or .hql file'],
  [() => [join(scratchFolder(), 'missing.sql')], 'there is no such file'],
])('what cannot be imported is refused in one line: %#', async (args, message) => {
  const { code, stderr } = await importSql('none', ...args());
  expect(code).toBe(1);
  expect(stderr.trim().split('\n')).toEqual([expect.stringContaining(message)]);
});
