import { gzipSync } from 'node:zlib';
import { getIntrospectionQuery } from 'graphql';
import { column, observe, table } from '../../support/observe';
import { useServer } from '../../support/TestServer';
import { aliases, times } from '../../support/times';

const MB = 1024 * 1024;
const TABLES = 2_000;

const server = useServer({ env: { NODE_OPTIONS: '--max-old-space-size=512' } });

const everyTable = (fields: string) =>
  `{ resources(first: 10000, types: ["table"]) { nodes { ${fields} } } }`;

beforeAll(() =>
  server.upload('chain', [
    ...times(TABLES, (n) => table(`t${n}`, ...(n ? [`t${n - 1}`] : []))),
    ...times(200, (n) => column(`t${n % 20}`, `c${n}`)),
    observe('long', 'powerbi_workspace', { description: 'x'.repeat(MB) }),
  ]),
);

afterEach(async () => {
  expect(await server.resource('t1', 'name')).toEqual({ name: 't1' });
});

async function post(path: string, body: string | Buffer, headers = {}) {
  const init = { method: 'POST', headers: { 'content-type': 'application/json', ...headers } };
  const response = await server.fetch(path, { ...init, body: body as BodyInit });
  const [{ message, extensions }] = JSON.parse(await response.text()).errors;
  return [response.status, extensions.code, message];
}

describe('with a heap of 512 MB, a body is refused', () => {
  const GZIP = { 'content-encoding': 'gzip' };
  const gigabyteOfSpaces = () => Buffer.concat(Array(1024).fill(gzipSync(Buffer.alloc(MB, ' '))));

  test.each<[string, () => string | Buffer, object, number, string, string]>([
    ['of 65 MB', () => Buffer.alloc(65 * MB, ' '), {}, 413, 'BODY_TOO_LARGE', '64 MB'],
    ['that unpacks to 1 GB', gigabyteOfSpaces, GZIP, 413, 'BODY_TOO_LARGE', '64 MB'],
    [
      'of 20 million objects',
      () => `[${'{},'.repeat(2e7)}{}]`,
      {},
      413,
      'BODY_TOO_LARGE',
      '2000000',
    ],
    [
      'of a million levels',
      () => '['.repeat(1e6) + ']'.repeat(1e6),
      {},
      400,
      'JSON_TOO_DEEP',
      '200',
    ],
    [
      'that is cut short',
      () => gzipSync('{}').subarray(0, 12),
      GZIP,
      400,
      'BAD_USER_INPUT',
      'gzip',
    ],
    ['in Brotli', () => '{}', { 'content-encoding': 'br' }, 400, 'BAD_USER_INPUT', 'Use gzip'],
  ])('%s', async (_name, body, headers, status, code, limit) => {
    const refusal = [status, code, expect.stringContaining(limit)];
    expect(await post('/graphql', body(), headers)).toEqual(refusal);
    expect(await post('/api/v1/lineage', body(), headers)).toEqual(refusal);
  });

  test('with a streamed line of 1 GB', async () => {
    const [status, code] = await post('/v1/sources/s/runs', gigabyteOfSpaces(), GZIP);
    expect([status, code]).toEqual([413, 'RECORD_TOO_LARGE']);
  });

  test('but not for brackets within a string', async () => {
    const description = `\\"${'['.repeat(500)}\\`;
    await server.upload('text', [observe('brackets', 'powerbi_workspace', { description })]);
    expect(await server.resource('brackets', 'description')).toEqual({ description });
  });
});

test('a streamed record of a million levels is skipped, and the rest lands', async () => {
  const meta = `{"a":${'['.repeat(1e6)}${']'.repeat(1e6)}}`;
  const deep = `{"uri":"deep","properties":{"type":"table","name":"deep","meta":${meta}}}`;
  const body = `${deep}\n${JSON.stringify(observe('flat', 'powerbi_workspace'))}\n`;
  const report = await (await server.fetch('/v1/sources/s/runs', { method: 'POST', body })).json();
  expect([report.created, report.problems.nodes[0].code]).toEqual([1, 'JSON_TOO_DEEP']);
});

describe('a query is refused', () => {
  const root = (fields: string) => `{ resource(uri: "t0") { ${fields} } }`;
  const fragments = (count: number, body: (next: string) => string) =>
    `${root('...f0')} fragment f${count} on Resource { uri }` +
    times(count, (n) => `fragment f${n} on Resource { ${body(`...f${n + 1}`)} }`).join(' ');
  const hop = (fields: string) => `upstream(first: 10000, depth: -1) { nodes { ${fields} } }`;

  test.each([
    ['that is long', 'QUERY_TOO_LONG', '200000', `{ __typename ${' '.repeat(200_000)} }`],
    ['of 3,000 aliases', 'QUERY_TOO_LONG', '2500', root(aliases(3_000, 'uri'))],
    ['whose fragments double', 'QUERY_TOO_LONG', '2500', fragments(60, (it) => `${it} ${it}`)],
    ['that repeats a field', 'QUERY_TOO_LONG', '20', `{ ${'run(id: 1) { id } '.repeat(99)} }`],
    [
      'of wide introspection',
      'QUERY_TOO_LONG',
      '500',
      `{ __schema { types { ${aliases(600, 'name')} } } }`,
    ],
    [
      'of 31 levels',
      'QUERY_TOO_DEEP',
      '30',
      root(`${'parent {'.repeat(29)} uri ${'}'.repeat(29)}`),
    ],
    [
      'as deep through fragments',
      'QUERY_TOO_DEEP',
      '30',
      fragments(40, (it) => `parent { ${it} }`),
    ],
    ['of chained fragments', 'QUERY_TOO_DEEP', '200', fragments(3_000, (it) => it)],
    ['of 90,000 brackets', 'QUERY_TOO_DEEP', '200', `{ run(id: ${'['.repeat(90_000)}) { id } }`],
    [
      'whose fragment spreads itself',
      'GRAPHQL_VALIDATION_FAILED',
      'itself',
      fragments(1, (it) => `...f0 ${it}`),
    ],
    ['for a page of 10,001', 'PAGE_TOO_LARGE', '10000', '{ runs(first: 10001) { totalCount } }'],
    ['for pages within pages', 'TOO_MANY_OBJECTS', '250000', everyTable(hop(hop('uri')))],
    ['for wide objects', 'TOO_MANY_OBJECTS', '250000', everyTable(aliases(2_000, 'description'))],
    [
      'for many pages',
      'TOO_MANY_OBJECTS',
      '250000',
      `{ ${aliases(200, 'resources(first: 10000) { nodes { uri } }')} }`,
    ],
    [
      'for long paths',
      'TOO_MANY_OBJECTS',
      '250000',
      root('downstream(first: 10000, depth: -1) { edges { path { uri } } }'),
    ],
    [
      'for long paths of impact',
      'TOO_MANY_OBJECTS',
      '250000',
      '{ impact(uris: "t0") { affected(first: 10000) { edges { path { uri } } } } }',
    ],
    [
      'for one long value many times',
      'ANSWER_TOO_LARGE',
      '100000000',
      `{ resource(uri: "long") { ${aliases(2_000, 'description')} } }`,
    ],
  ])('%s', async (_name, code, limit, query) => {
    const { data, errors } = await server.request(query);
    expect(data ?? null).toBeNull();
    expect(errors).toMatchObject([
      { message: expect.stringContaining(limit), extensions: { code } },
    ]);
  });
});

describe('a query passes', () => {
  test('for a dashboard, nested at default page sizes', async () => {
    const { resources } = await server.query(`{
      resources(types: ["table"]) { nodes {
        name description tags columns { name resource { upstreamFields { nodes { uri } } } }
        users { edges { count node { name } } }
        downstream(depth: 3) { totalCount edges { path { uri } node {
          downstream { nodes { upstream { nodes { groups { nodes { name } } } } } }
        } } }
      } }
    }`);
    expect(resources.nodes).toHaveLength(100);
  });

  test('for pages of 10,000 within a page of 10,000, where they hold little', async () => {
    const { resources } = await server.query(
      everyTable(`uri description all: upstream(depth: -1) { totalCount }
                  upstream(first: 10000) { nodes { uri } pageInfo { hasNextPage } }`),
    );
    expect(resources.nodes).toHaveLength(TABLES);
    expect(resources.nodes.find(({ uri }) => uri === 't999')).toMatchObject({
      all: { totalCount: 999 },
      upstream: { nodes: [{ uri: 't998' }], pageInfo: { hasNextPage: false } },
    });
  });

  test('just within the limit, with the costliest kind of field', async () => {
    const { resources } = await server.query(everyTable(aliases(123, 'description')));
    expect(resources.nodes).toHaveLength(TABLES);
  });

  test('with a body just within both of its limits', async () => {
    const padding = Array(990_000).fill({ text: 'x'.repeat(55) });
    expect(await server.query('{ __typename }', { padding })).toEqual({ __typename: 'Query' });
  });

  test('for introspection', async () => {
    expect((await server.query(getIntrospectionQuery())).__schema.queryType.name).toBe('Query');
  });
});
