import { holdInference, holdLock } from '../faults/holdLock';
import { expectWholeRevisions } from '../support/expectWholeRevisions';
import { observe, table } from '../support/observe';
import { SERVER_URL } from '../support/TestDatabase';
import { TestServer, useServer } from '../support/TestServer';

const server = useServer();

test('while runs land, each answer is true of one revision', async () => {
  await expectWholeRevisions(server, [server], 1);
});

test('a field that fails in Postgres leaves the others their answers', async () => {
  await server.upload('fails', [table('fails.a'), table('fails.b', 'fails.a')]);
  const { data, errors } = await server.request(`{
    bad: resource(uri: "fails.a") { downstream(eql: "name ~ '(a'") { totalCount } }
    good: resource(uri: "fails.a") { downstream { nodes { upstream { nodes { name description } } } } }
  }`);
  expect(errors).toMatchObject([{ extensions: { code: 'EQL_SYNTAX' } }]);
  expect(data.good.downstream.nodes[0].upstream.nodes).toEqual([{ name: 'a', description: null }]);
});

test('each mutation of a request sees those before it, and none after', async () => {
  const upload = (name) => `uploadObservations(source: "serial", observations: [
    { uri: "serial.t", properties: { type: "table", name: "${name}" } }
  ]) { resourceChanges { nodes { resource { name } } } }`;
  const data = await server.query(`mutation { a: ${upload('one')} b: ${upload('two')} }`);
  const names = [data.a, data.b].map((run) => run.resourceChanges.nodes[0].resource.name);
  expect(names).toEqual(['one', 'two']);
});

(SERVER_URL ? describe : describe.skip)('on a Postgres server', () => {
  test('answers are whole on other servers too, with the index and without', async () => {
    const env = { HEADWATER_ADJACENCY_INDEX: 'false' };
    const others = [{}, { env }].map((it) => new TestServer({ database: server.database, ...it }));
    try {
      await Promise.all(others.map((it) => it.start()));
      await expectWholeRevisions(server, others, 2);
    } finally {
      await Promise.all(others.map((it) => it.stop()));
    }
  });

  test("the past is read at the moment asked for, whatever Postgres's time zone", async () => {
    const defined = (definer) => [observe('zone.t', 'table', {}, { definers: [definer] })];
    const { finishedAt } = await server.upload('zone', defined('zone.old'));
    await server.upload('zone', defined('zone.new'));
    const url = `${server.database.url}?options=${encodeURIComponent('-c timezone=Asia/Kolkata')}`;
    const abroad = new TestServer({
      database: { ...server.database, flags: ['--database-url', url] },
    });
    try {
      await abroad.start();
      expect(await abroad.resource('zone.t', 'definer { uri } firstObserved', finishedAt)).toEqual({
        definer: { uri: 'zone.old' },
        ...(await server.resource('zone.t', 'firstObserved')),
      });
    } finally {
      await abroad.stop();
    }
  });

  test('a request that a run overtakes still walks the graph that it began with', async () => {
    const route = (via) => [
      table('over.src'),
      table(`over.${via}`, 'over.src'),
      observe('over.dash', 'looker_dashboard', { table_dependencies: [`over.${via}`] }),
    ];
    await server.upload('over', route('a'));
    await server.recordUsage('over', [{ user: 'over.user', resource: 'over.src', at: new Date() }]);
    const question = `{ resource(uri: "over.user") {
      uses { nodes { downstream(depth: -1) { nodes { uri observed } } } }
    } }`;
    const before = await server.query(question);

    const { openRun } = await server.query('mutation { openRun(source: "over") { id } }');
    await server.query(
      'mutation ($id: ID!, $records: [JSON]!) { addToRun(id: $id, records: $records) { id } }',
      { id: openRun.id, records: route('b') },
    );

    // Only staging reads the aliases, so this holds up the question and lets the run land.
    const lock = await holdLock(server.database.url, 'LOCK alias');
    const slow = server.query(`{ aliases { from } ${question.slice(1)}`);
    await lock.waitFor(1, 'alias');
    await server.query(`mutation { finishRun(id: ${openRun.id}, snapshot: true) { id } }`);
    expect(await server.uris('over.src', 'downstream')).toEqual(['over.b']);
    await lock.release();
    expect((await slow).resource).toEqual(before.resource);
  });

  test('an answer says so while inferred lineage is pending, and so does the run', async () => {
    const question = '{ resource(uri: "wh.pending.v") { upstream { nodes { uri } } } }';
    const pendingAnalyses = async () =>
      (await server.query('{ runs(first: 1) { nodes { pendingAnalyses } } }')).runs.nodes[0];
    const lock = await holdInference(server.database.url);
    const upload = server.upload('pending', [
      observe('wh.pending.v', 'table', { raw_code: 'select a from t' }),
    ]);
    await lock.waitFor(1, 'INSERT INTO scope');
    expect(await server.request(question)).toEqual({
      data: { resource: { upstream: { nodes: [] } } },
      extensions: { warnings: [{ code: 'LINEAGE_PENDING', message: expect.any(String) }] },
    });
    expect(await pendingAnalyses()).toEqual({ pendingAnalyses: 1 });

    await lock.release();
    await upload;
    expect(await server.request(question)).toEqual({
      data: { resource: { upstream: { nodes: [{ uri: 'wh.pending.t' }] } } },
    });
    expect(await pendingAnalyses()).toEqual({ pendingAnalyses: 0 });
  });
});
