import { holdLock } from '../faults/holdLock';
import { event } from '../ingest/openlineage/events';
import { post } from '../ingest/openlineage/post';
import { eventually } from '../support/eventually';
import { observe, table } from '../support/observe';
import { SERVER_URL } from '../support/TestDatabase';
import { TestServer, useServer } from '../support/TestServer';
import { aliases, times } from '../support/times';

const server = useServer();

const statements = async () => {
  const metrics = await (await server.fetch('/metrics')).text();
  return Number(/^headwater_sql_statements_total (\d+)/m.exec(metrics)[1]);
};

test('the reports of 40 runs take no more statements than those of 4', async () => {
  for (let n = 0; n < 40; n++) {
    await server.upload(`source${n % 20}`, [{ ...table(`t${n}`, 'root'), scope: `s${n}` }, {}]);
  }
  const question = (first) => `{ runs(first: ${first}) { nodes {
    pendingAnalyses source { scopes }
    problems { totalCount nodes { index } }
    resourceChanges { totalCount nodes { uri } }
    edgeChanges { totalCount nodes { from to } }
  } } }`;
  const cost = async (first) => {
    const before = await statements();
    await server.query(question(first));
    return (await statements()) - before;
  };
  // Upkeep adds a few statements now and then.
  await eventually(async () => {
    const few = await cost(4);
    expect(few).toBeLessThan(20);
    expect(await cost(40)).toBeLessThanOrEqual(few);
  }, 20);
  expect((await server.query(question(40))).runs.nodes.slice(0, 2)).toEqual(
    [39, 38].map((n) => ({
      pendingAnalyses: 0,
      source: { scopes: [`s${n - 20}`, `s${n}`] },
      problems: { totalCount: 1, nodes: [{ index: 1 }] },
      resourceChanges: { totalCount: 1, nodes: [{ uri: `t${n}` }] },
      edgeChanges: { totalCount: 1, nodes: [{ from: 'root', to: `t${n}` }] },
    })),
  );
});

test('first hops far down a chain are found without going back up it for each', async () => {
  const link = (n) =>
    observe(`chain.${n}`, n < 20_000 ? 'table' : 'job', {}, { upstream: [`chain.${n - 1}`] });
  await server.upload('chain', times(30_000, link));
  const { downstream } = await server.resource(
    'chain.0',
    `downstream(depth: -1, types: ["job"], first: 10000) { edges { ${aliases(8, 'firstHop { uri }')} } }`,
  );
  expect(downstream.edges).toHaveLength(10_000);
  expect(new Set(downstream.edges.map((it) => it.a7.uri))).toEqual(new Set(['chain.1']));
});

test('a walk of memberships ends at the time limit, and others are served meanwhile', async () => {
  const people = times(10_000, (n) => `person.${n}`);
  await server.upload('people', [
    observe('everyone', 'user_group', {}, { members: people }),
    ...times(3_000, (n) =>
      observe(`space.${n}`, 'powerbi_workspace', {}, { members: ['everyone'] }),
    ),
  ]);
  await server.kill();
  await server.start({ HEADWATER_TIMEOUT_SECONDS: '3' });
  const walks = times(5, (n) => `m${n}: members(depth: ${n + 2}) { totalCount }`).join(' ');
  let answered = false;
  const answer = server
    .request(`{ resources(types: ["powerbi_workspace"], first: 3000) { nodes { ${walks} } } }`)
    .finally(() => (answered = true));
  let served = 0;
  for (; !answered; served++) expect(await server.resource('everyone', 'name')).not.toBeNull();

  expect((await answer).errors[0].extensions).toMatchObject({ code: 'TIMEOUT', limit: 3 });
  expect(served).toBeGreaterThan(2);
});

(SERVER_URL ? describe : describe.skip)('while reads wait on Postgres', () => {
  const own = new TestServer();
  beforeAll(() => own.start());
  afterAll(() => own.stop());

  function ask(query: string) {
    const leave = new AbortController();
    const headers = { 'content-type': 'application/json' };
    const init = { method: 'POST', headers, body: JSON.stringify({ query }), signal: leave.signal };
    own.fetch('/graphql', init).catch(() => {});
    return leave;
  }

  test('a request takes one connection, and gives it up when its client leaves', async () => {
    const lock = await holdLock(own.database.url, 'LOCK resource');
    try {
      const client = ask(
        `{ ${times(10, (n) => `a${n}: resources(first: ${n}) { nodes { uri } }`)} }`,
      );
      await lock.waitFor(1, 'match');
      expect(await own.query('{ sources { name } }')).toEqual({ sources: [] });
      client.abort();
      await lock.waitFor(0, 'match');
    } finally {
      await lock.release();
    }
  });

  test('many requests leave connections for health checks and events', async () => {
    const lock = await holdLock(own.database.url, 'LOCK resource');
    const clients = times(15, () => ask('{ resources { totalCount } }'));
    try {
      await lock.waitFor(7, 'WITH match');
      expect((await own.fetch('/readyz')).status).toBe(200);
      const started = event('START', 'run', 1, ['input'], [], 'job');
      expect((await post(own, '/api/v1/lineage', started)).status).toBe(200);
      for (const client of clients) client.abort();
      await lock.waitFor(0, 'WITH match');
    } finally {
      await lock.release();
    }
    expect(await own.query('{ aliases { from } }')).toEqual({ aliases: [] });
  });
});

test('a subscription is refused as invalid', async () => {
  expect(await server.refusal('subscription { x }')).toMatchObject({
    code: 'GRAPHQL_VALIDATION_FAILED',
    message: expect.stringContaining('no subscriptions'),
  });
});
