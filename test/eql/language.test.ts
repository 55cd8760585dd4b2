import { column, observe, table } from '../support/observe';
import { useServer } from '../support/TestServer';
import { find, load, RESOURCES } from './find';

const server = useServer();
const NASTY = `'; DROP TABLE resource; -- "\\ $1 %`;

beforeAll(async () => {
  await load(server, [
    observe('db.raw', 'database_schema', { name: 'Raw' }),
    observe('db.raw.orders', 'table', {
      parent_container: 'db.raw',
      tags: ['pii', 'gold'],
      rows: 120,
      meta: { owner: 'finance', due: '2026-03-01T10:00:00+02:00', [NASTY]: NASTY, 'a.b': 1 },
    }),
    column('db.raw.orders', 'id'),
    observe(
      'db.sales',
      'table',
      { rows: '120', certified: true, meta: { due: '2026-03-01 09:00:00', 负责人: '财务' } },
      { upstream: ['db.raw.orders', 'db.ghost'], definers: ['dbt.sales'] },
    ),
    observe('dbt.sales', 'dbt_model', { meta: { due: '2026-02-30', steps: [{ n: 1 }, { n: 2 }] } }),
    observe('bi.revenue', 'tableau_dashboard', {}, { upstream: ['db.sales'] }),
    observe('group.all', 'user_group', {}, { members: ['group.finance'] }),
    observe('group.finance', 'user_group', {}, { members: ['user.ana'] }),
    observe('user.ana', 'user'),
  ]);
  await load(server, [table('db.gone'), table('db.extra')], 'other');
  await load(server, [table('db.extra')], 'other');
  const at = new Date(Date.now() - 10 * 24 * 3600 * 1000);
  await server.recordUsage('bi', [{ user: 'user.ana', resource: 'bi.revenue', at }]);
});

test.each([
  ['type = "table" and not has downstream(type ~ "dashboard")', ['db.extra']],
  ['type = \'user\' AND Is User Of(uri = "bi.revenue", -30d)', ['user.ana']],
  ['is used by(name = "ana", -7d)', []],
  ['is used by(-11d)', ['bi.revenue']],
  ['has parent(name in ("Raw", "staging"), 1)', ['db.raw.orders']],
  ['has parent(name = "Raw")', ['db.raw.orders', 'db.raw.orders.column.id']],
  ['has group(uri = "group.all")', ['group.finance', 'user.ana']],
  ['is defined by(type ~ "dbt")', ['db.sales']],
  ['is definer of(type = "table")', ['dbt.sales']],
  ['has upstream(observed is false)', ['bi.revenue', 'db.sales']],
  ['name = "ana" or name = "id" and not true', ['user.ana']],
  ['not not name = "ana"', ['user.ana']],
  ['rows > 100', ['db.raw.orders']],
  ['rows = "120"', ['db.sales']],
  ['rows != 7', ['db.raw.orders']],
  ['type = "table" and not rows = 120', ['db.extra', 'db.sales']],
  ['certified is true', ['db.sales']],
  ['tags = "pii" and tags = "gold"', ['db.raw.orders']],
  ['meta.steps.n >= 2', ['dbt.sales']],
  ['meta.负责人 = "财务"', ['db.sales']],
  ['meta.`a.b` = 1', ['db.raw.orders']],
  ['meta is not null and meta.owner is null', ['db.sales', 'dbt.sales']],
  ['meta.due < "2026-03-01T08:30:00Z"', ['db.raw.orders']],
  ['meta.due = "2026-03-01T09:00:00Z"', ['db.sales']],
  ['meta.due > "2026-01-01"', ['db.raw.orders', 'db.sales']],
  ['uri = " DB.Sales"', ['db.sales']],
  ['uri ~ "^DB\\.S"', ['db.sales']],
  ['name ~ "^raw"', []],
  ['name ~* "^raw"', ['db.raw']],
  ['parent_container = "DB.RAW"', ['db.raw.orders']],
  ['parent_container_name = "Raw"', ['db.raw.orders']],
  ['sources = "other"', ['db.extra']],
  ['name = "ana" and first_observed > "2020-01-01" and last_observed < "9000-01-01"', ['user.ana']],
  ['observed is false', ['db.ghost']],
  ['uri in ("db.ghost", "db.gone")', []],
  ['name in ()', []],
  ['constructor = 1 or __proto__.toString = 1', []],
  ['\ufeffname\u00a0=\r\n"ana"', ['user.ana']],
])('%s', async (eql, expected) => {
  expect(await find(server, eql)).toEqual(expected);
});

test('quotes, backslashes and SQL stay text', async () => {
  const [key, value] = [NASTY.replace('\\', '\\\\'), JSON.stringify(NASTY)];
  expect(await find(server, `meta.\`${key}\` = ${value}`)).toEqual(['db.raw.orders']);
  expect(await find(server, `meta.\`${key}\` >= ${value}`)).toEqual(['db.raw.orders']);
  expect(await find(server, `name = ${value} or meta.owner = "\0\u0001\u2028"`)).toEqual([]);
});

test('it filters children, what is defined, and what is affected', async () => {
  const children = 'children(depth: -1, eql: "has parent(tags = \'pii\')")';
  expect(await server.uris('db.raw', children)).toEqual(['db.raw.orders.column.id']);
  expect(await server.uris('dbt.sales', 'defines(eql: "certified is false")')).toEqual([]);
  const { impact } = await server.query(`{
    impact(uris: ["db.raw.orders"]) { affected(eql: "has user(true)") { edges { node { uri } } } }
  }`);
  expect(impact.affected.edges).toEqual([{ node: { uri: 'bi.revenue' } }]);
});

test('with asOf, relationship tests follow the edges of that moment', async () => {
  const before = await load(server, [table('h.a'), table('h.b', 'h.a'), table('h.c', 'h.b')], 'h');
  await load(server, [table('h.a'), table('h.b', 'h.a')], 'h');
  const feeding = 'downstream(eql: "has downstream(name = \'c\')")';
  expect(await server.uris('h.a', feeding)).toEqual([]);
  expect(await server.uris('h.a', feeding, before.finishedAt)).toEqual(['h.b']);
  await server.deleteSource('h');
});

describe('a refusal', () => {
  test.each([
    [
      'type = "table"\n  adn true',
      2,
      3,
      'Expected "and", "or" or end of input, but found "adn". Did you mean "and"?',
    ],
    ['has upstraem(true)', 1, 5, 'Did you mean "upstream"?'],
    ['hsa upstream(true)', 1, 5, 'Did you mean "has"?'],
    [
      'descripton ~ "x"',
      1,
      1,
      'No resource has the property "descripton". Did you mean "description"?',
    ],
    ['true and meta.onwer = 1', 1, 10, 'Did you mean "meta.owner"?'],
    ['certifed is true', 1, 1, 'Did you mean "certified"?'],
    ['type = table', 1, 8, 'Put text in quotes.'],
    ['type = “table”', 1, 8, 'Use straight quotes.'],
    ['name = "😀" and name = "x', 1, 23, 'That quote is never closed.'],
    ['name = null', 1, 8, 'Use "is null"'],
    ['has upstream(true', 1, 18, 'but found the end.'],
    ['has upstream(true, -3d)', 1, 20, 'Only "user" and "used" take a number of days.'],
    ['has user(true, 3)', 1, 16, 'such as -30d'],
    ['has child(true, 1001)', 1, 17, 'must be 0 to 1000'],
    ['false and name ~ "(a"', 1, 18, 'is not valid: parentheses () not balanced.'],
    ['name ~ "(a)\\1"', 1, 8, 'back-reference'],
    ['name ~ "(a*){250}"', 1, 8, 'is too large'],
    ['name ~ "((){255}){255}"', 1, 8, 'is too large'],
    ['name ~ "(?=a)"', 1, 8, 'look-around'],
    ['name ~ "((a{1,99}){1,99}){1,99}"', 1, 8, 'is too large'],
    ['name ~ "(^|$|\\y){50}"', 1, 8, 'is too large'],
  ])('of %s names the place and the cause', async (eql, line, column, cause) => {
    const message = expect.stringContaining(cause);
    const refusal = await server.refusal(RESOURCES, { eql });
    expect(refusal).toMatchObject({ code: 'EQL_SYNTAX', line, column, message });
  });

  const nested = (depth: number) => `${'has child('.repeat(depth)}true${')'.repeat(depth)}`;
  const repeated = (test: string, times: number) => Array(times).fill(test).join(' or ');

  test.each([
    ['20000 characters', `name = "${'x'.repeat(19_991)}"`, `name = "${'x'.repeat(19_992)}"`],
    ['32 deep', nested(32), '('.repeat(10_000)],
    ['32 relationship tests', repeated('has user()', 32), repeated('has user()', 33)],
    ['24 regular expressions', repeated('name ~ "a"', 24), repeated('name ~ "a"', 25)],
    ['200 property tests', repeated('rows = 1', 200), repeated('rows = 1', 201)],
  ])('comes just past the limit of %s', async (limit, within, past) => {
    await find(server, within);
    expect((await server.refusal(RESOURCES, { eql: past })).message).toContain(limit);
  });

  test('does not come for a long list, or a name in backticks', async () => {
    expect(await find(server, `rows in (${[...Array(3500).keys()]})`)).toEqual(['db.raw.orders']);
    expect(await find(server, '`certifed` is true')).toEqual([]);
  });
});
