import { eventually } from '../../support/eventually';
import { table } from '../../support/observe';
import { useServer } from '../../support/TestServer';
import { createKey } from './createKey';
import { logOf } from './logOf';
import { preload } from './preload';

// Gives one query and one route a statement that Postgres refuses.
const server = useServer({
  env: preload(`
    const fault = (graph) => graph.query(built('db/sql').raw('SELECT FROM secret_table'));
    built('graph/vocabulary').listAliases = fault;
    built('graph/runs/sources').loadSources = fault;`),
});

const entryOf = (requestId: string, level: string) =>
  eventually(async () => {
    const entry = logOf(server).find((it) => it.requestId === requestId && it.level === level);
    expect(entry).toBeDefined();
    return entry;
  });

async function metric(name: string) {
  const lines = (await (await server.fetch('/metrics')).text()).split('\n');
  return Number(lines.find((line) => line.startsWith(`${name} `))?.slice(name.length));
}

test.each([
  ['GET', '/graphql?query={aliases{to}}', 200],
  ['POST', '/v1/sources/s/runs', 500],
])('an internal error in %s %s gives a request id and no more', async (method, path, status) => {
  const response = await server.fetch(path, { method });
  const requestId = response.headers.get('x-request-id');
  const text = await response.text();
  expect(response.status).toBe(status);
  expect(text).not.toMatch(/secret_table|SELECT|\.js:/);
  expect(JSON.parse(text).errors[0].extensions).toEqual({
    code: 'INTERNAL_SERVER_ERROR',
    requestId,
  });
  expect((await entryOf(requestId, 'error')).err.message).toMatch('secret_table');
});

test('a path that cannot be decoded is bad input', async () => {
  expect((await server.fetch('/v1/sources/%E0%A4/runs', { method: 'POST' })).status).toBe(400);
});

test('writes and refusals are logged, without secrets, and reads and probes are not', async () => {
  const key = await createKey(server, 'role: WRITER');
  const named = (id: string, more = {}) => ({ headers: { 'x-request-id': id, ...more } });
  server.token = key.secret;
  for (const path of ['/healthz', '/readyz', '/metrics', '/graphql?query={__typename}']) {
    expect((await server.fetch(path, named('quiet'))).status).toBe(200);
  }
  await server.upload('s', [table('private_name')]);
  await server.fetch(
    '/graphql?private_query',
    named('loud', { authorization: 'Bearer hw_private' }),
  );

  expect(await entryOf('loud', 'info')).toMatchObject({
    ...{ method: 'GET', route: '/graphql', status: 401, code: 'UNAUTHENTICATED' },
  });
  expect(logOf(server).at(-2)).toMatchObject({ status: 200, actor: `key:${key.id}` });
  expect(server.process.output.stderr).not.toMatch(/quiet|private|hw_/);
});

test('metrics count requests, errors and statements', async () => {
  const requests = 'headwater_http_requests_total{method="GET",route="/graphql",status="401"}';
  expect(await metric(requests)).toBe(1);
  expect(await metric('headwater_errors_total{code="INTERNAL_SERVER_ERROR"}')).toBe(2);
  // The upkeep sends statements too, now and then.
  await eventually(async () => {
    const before = await metric('headwater_sql_statements_total');
    await server.query('{ __typename }');
    expect(await metric('headwater_sql_statements_total')).toBe(before + 1);
  });
});
