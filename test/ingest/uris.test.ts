import { columnUri, relationUri, userUri } from '../../src/model/uri';
import { observe, table } from '../support/observe';
import { useServer } from '../support/TestServer';
import { times } from '../support/times';

const server = useServer();

const setAlias = (from: string, to: string) =>
  server.request(`mutation { setAlias(from: "${from}", to: "${to}") { from to } }`);

test('a URI is trimmed, composed and lower-cased everywhere, and a name is not', async () => {
  await server.upload('fold', [
    observe(' U.Cafe\u0301 ', 'table', { name: 'Café' }),
    table('u.b', 'U.CAFÉ'),
  ]);
  expect(await server.resource('u.CAFE\u0301\n', 'uri name downstream { totalCount }')).toEqual({
    uri: 'u.café',
    name: 'Café',
    downstream: { totalCount: 1 },
  });
});

test('of two in one run the last stands, with a warning', async () => {
  const named = (uri: string, name: string) => observe(uri, 'table', { name });
  const run = await server.upload('twice', [
    named('u.A', '1'),
    named('u.a', '2'),
    named('u.a', '3'),
  ]);
  expect(run).toMatchObject({ received: 3, created: 1, invalid: 0 });
  expect(run.problems).toMatchObject([
    { code: 'FOLDED_URI', index: 0, message: expect.stringContaining('"u.A" and "u.a"') },
    { code: 'DUPLICATE_URI', index: 1 },
  ]);
  expect(await server.resource('u.a', 'name')).toEqual({ name: '3' });
});

test('a URI has 1 to 2,000 bytes, no control character and no lone surrogate', async () => {
  const longest = Array.from({ length: 500 }, (_, i) =>
    String.fromCodePoint(0x20000 + i * 37),
  ).join('');
  const uris = [longest, `${longest}a`, ' ', 'a\0b', 'a\u0085b', 'a\ud800'];
  const run = await server.upload(
    'valid',
    uris.map((uri) => observe(uri, 'table', { name: 'n' })),
  );
  expect(run.problems.map((it) => it.index)).toEqual([1, 2, 3, 4, 5]);
  expect(await server.resource(longest, 'name')).toEqual({ name: 'n' });
  const refusal = await server.refusal('{ resource(uri: "a\\u0000") { uri } }');
  expect(refusal).toMatchObject({ code: 'BAD_USER_INPUT' });
});

test('an alias rewrites whole leading parts, wherever a later upload has a URI', async () => {
  await server.upload('early', [table('pg.default.early')]);
  await setAlias('PG.default.', 'pg.db.example.com');
  await server.upload('aliased', [
    observe(
      'pg.default.t',
      'table',
      { parent_container: 'pg.default' },
      { upstream: ['pg.default.u', 'pg.default2.u'] },
    ),
  ]);
  await server.recordUsage('aliased', [{ user: 'u', resource: 'pg.default.t', at: new Date() }]);
  expect(
    await server.resource('pg.db.example.com.t', 'parent { uri } users { totalCount }'),
  ).toEqual({
    parent: { uri: 'pg.db.example.com' },
    users: { totalCount: 1 },
  });
  expect(await server.uris('pg.db.example.com.t', 'upstream')).toEqual([
    'pg.db.example.com.u',
    'pg.default2.u',
  ]);
  expect(await server.resource('pg.default.early', 'observed')).toEqual({ observed: true });

  await server.query('mutation { removeAlias(from: "pg.default") { to } }');
  await server.upload('aliased', [table('pg.default.late')]);
  expect(await server.resource('pg.default.late', 'observed')).toEqual({ observed: true });
});

test('aliases chain, may extend their own prefix, and may not loop', async () => {
  await setAlias('my.local', 'my.db');
  await setAlias('my.db', 'my.db.example.com');
  await server.upload('chained', [
    table('my.report', 'my.local.a', 'my.db.b', 'my.db.example.com.c'),
  ]);
  expect(await server.uris('my.report', 'upstream')).toEqual(
    ['a', 'b', 'c'].map((it) => `my.db.example.com.${it}`),
  );
  await setAlias('x', 'y');
  for (const [from, to] of [
    ['y', 'x'],
    ['z', 'Z'],
  ]) {
    expect((await setAlias(from, to)).errors[0].message).toContain('back to itself');
  }
});

test('of two aliases that are set at once and would loop, one is refused', async () => {
  const pairs = times(10, (i) =>
    Promise.all([setAlias(`a${i}`, `b${i}`), setAlias(`b${i}`, `a${i}`)]),
  );
  for (const replies of await Promise.all(pairs)) {
    expect(replies.flatMap(({ errors }) => errors ?? [])).toMatchObject([
      { message: expect.stringContaining('back to itself') },
    ]);
  }
});

test('connectors build one URI for one warehouse object', () => {
  const name = { database: 'DB', schema: 'a.b', table: '100%' };
  const uri = relationUri({ technology: 'Postgres', id: 'db.example.com' }, name);
  expect(uri).toBe('postgres.db.example.com.db.a%2eb.100%25');
  expect(columnUri('t', 'Net.Total ')).toBe('t.column.net%2etotal%20');
  expect(relationUri({ technology: 'bigquery', id: 'x' }, name)).toBe('bigquery.db.a%2eb.100%25');
  expect(relationUri({ technology: 'mysql' }, name)).toBe('mysql.default.a%2eb.100%25');
  expect(userUri('Analyst@Example.com')).toBe('user_account.analyst_at_example.com');
});
