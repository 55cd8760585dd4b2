import { holdLock } from '../faults/holdLock';
import { event } from '../ingest/openlineage/events';
import { post } from '../ingest/openlineage/post';
import { eventually } from '../support/eventually';
import { indexesLoaded } from '../support/indexesLoaded';
import { observe, table } from '../support/observe';
import { SERVER_URL } from '../support/TestDatabase';
import { TestServer, useServer } from '../support/TestServer';
import { aliases, times } from '../support/times';

const server = useServer();

async function metric(of: TestServer, name: string) {
  const metrics = await (await of.fetch('/metrics')).text();
  return Number(new RegExp(`^${name} (\\d+)`, 'm').exec(metrics)[1]);
}
const statements = () => metric(server, 'headwater_sql_statements_total');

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
  // Until then, each hop is a statement.
  await indexesLoaded(server);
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
  await server.start({ HEADWATER_TIMEOUT_SECONDS: '6' });
  await server.resource('space.0', 'members(depth: -1) { totalCount }');
  const walks = times(15, (n) => `m${n}: members(depth: ${n + 2}) { totalCount }`).join(' ');
  let answered = false;
  const answer = server
    .request(`{ resources(types: ["powerbi_workspace"], first: 2000) { nodes { ${walks} } } }`)
    .finally(() => (answered = true));
  const read = async () => expect(await server.resource('everyone', 'name')).not.toBeNull();
  await read();
  await read();
  // On the embedded database this waits for the walk, and must not make the reads wait with it.
  const upload = server.upload('beside', [table('beside')]);
  let served = 0;
  for (; !answered && served < 5; served++) await read();

  expect(served).toBe(5);
  expect((await answer).errors[0].extensions).toMatchObject({ code: 'TIMEOUT', limit: 6 });
  expect((await upload).created).toBe(1);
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

  test('a request takes little memory while it waits for a connection', async () => {
    const megabytes = async () => (await metric(own, 'process_resident_memory_bytes')) / 2 ** 20;
    const before = await megabytes();
    const answers = await Promise.all(times(300, () => own.query('{ sources { name } }')));
    expect(answers).toEqual(times(300, () => ({ sources: [] })));
    expect((await megabytes()) - before).toBeLessThan(200);
  });

  test('many requests leave connections for health checks, events and uploads', async () => {
    const lock = await holdLock(own.database.url, 'LOCK resource');
    const clients = times(15, () => ask('{ resources { totalCount } }'));
    try {
      await lock.waitFor(7, 'WITH match');
      expect((await own.fetch('/readyz')).status).toBe(200);
      const started = event('START', 'run', 1, ['input'], [], 'job');
      expect((await post(own, '/api/v1/lineage', started)).status).toBe(200);
      const { openRun } = await own.query('mutation { openRun(source: "beside") { status } }');
      expect(openRun.status).toBe('RUNNING');
      await lock.waitFor(7, 'WITH match');
      for (const client of clients) client.abort();
      await lock.waitFor(0, 'WITH match');
    } finally {
      await lock.release();
    }
    expect(await own.query('{ aliases { from } }')).toEqual({ aliases: [] });
  });
});

test('a time past the year 9999 is read like any other', async () => {
  await server.upload('late', [observe('late', 'job', {}, { definers: ['early'] })]);
  expect(await server.resource('late', 'definer { uri }', '9999-12-31T23:59:59-12:00')).toEqual({
    definer: { uri: 'early' },
  });
});

test('a mutation that was carried out says so when a later one voids the answer', async () => {
  const answer = await server.request(`mutation {
    made: setAlias(from: "x.a", to: "x.b") { to }
    refused: setAlias(from: "x.b", to: "x.a") { to }
  }`);
  expect(answer).toMatchObject({
    data: null,
    extensions: {
      warnings: [{ code: 'MUTATIONS_MADE', message: expect.stringMatching(/: made\.$/) }],
    },
  });
});

test('a subscription is refused as invalid', async () => {
  expect(await server.refusal('subscription { x }')).toMatchObject({
    code: 'GRAPHQL_VALIDATION_FAILED',
    message: expect.stringContaining('no subscriptions'),
  });
});
