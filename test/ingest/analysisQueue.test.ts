import { setTimeout } from 'node:timers/promises';
import fc from 'fast-check';
import { holdLock } from '../faults/holdLock';
import { eventually } from '../support/eventually';
import { column, observe, table } from '../support/observe';
import { runSql, SERVER_URL } from '../support/TestDatabase';
import { useServer } from '../support/TestServer';
import { times } from '../support/times';

const server = useServer();
const onServer = SERVER_URL ? test : test.skip;

const view = (uri: string, raw_code: string) => observe(uri, 'table', { raw_code });
const slowSql = (statements: number) => 'select a, b from t where c > 1;'.repeat(statements);
const sql = (statement: string) => runSql(server.database.url, statement);
const codesOf = (run) => run.problems.map(({ code }) => code);
const runOf = async ({ id }, fields: string) =>
  (await server.query(`{ run(id: ${id}) { ${fields} } }`)).run;
const untilShown = (uri: string) =>
  eventually(async () => expect(await server.resource(uri, 'uri')).not.toBeNull());

async function warningsOfReads() {
  const { extensions } = await server.request('{ resource(uri: "any") { uri } }');
  return (extensions?.warnings ?? []).map(({ code }) => code);
}

/** Opens a run and feeds it. `finish` returns the whole answer, errors included. */
async function openRun(source: string, records: unknown[], dryRun: boolean) {
  const { openRun: run } = await server.query(
    `mutation { openRun(source: "${source}", dryRun: ${dryRun}) { id } }`,
  );
  const add = `mutation ($records: [JSON]!) { addToRun(id: ${run.id}, records: $records) { id } }`;
  await server.query(add, { records });
  return {
    id: run.id,
    finish: (args = '') => server.request(`mutation { finishRun(id: ${run.id} ${args}) { id } }`),
    abort: () => server.query(`mutation { abortRun(id: ${run.id}) { id } }`),
  };
}

/** Has Postgres raise an error for some new rows, until the function that this returns is called. */
async function failInserts(into: string, when: string, condition: string) {
  await sql(`
    CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ${condition}; END';
    CREATE TRIGGER fail BEFORE INSERT ON ${into} FOR EACH ROW WHEN (${when}) EXECUTE FUNCTION fail()`);
  return () => sql('DROP FUNCTION fail CASCADE');
}
const failColumn = (name: string, condition: string) =>
  failInserts(
    'observation',
    `NEW.properties @> '{"name": "${name}", "ordinal_position": 1}'`,
    condition,
  );
afterEach(() => SERVER_URL && sql('DROP FUNCTION IF EXISTS fail CASCADE'));

async function changesOf({ id }) {
  const run = await runOf(
    { id },
    `resourceChanges(first: 10000) { nodes { change uri } }
     edgeChanges(first: 10000) { nodes { change kind from to } }`,
  );
  const all = [...run.resourceChanges.nodes, ...run.edgeChanges.nodes];
  return all.map((it) => Object.values(it).join(' ')).sort();
}

async function expectPreviewed(source: string, observations: unknown[], snapshot: boolean) {
  const send = async (dryRun: boolean) => {
    const run = await server.upload(source, observations, { snapshot, dryRun });
    const problems = run.problems.map(({ code, uri }) => `${code} ${uri}`).sort();
    return { changes: await changesOf(run), problems };
  };
  const preview = await send(true);
  expect(preview).toEqual(await send(false));
}

onServer('a dry run previews its inference while another holds the write lock', async () => {
  const lock = await holdLock(server.database.url, 'SELECT pg_advisory_xact_lock(4845232837)');
  const dryRun = server.upload('free', [view('wh.free.s.v', 'select a from t')], { dryRun: true });
  const report = await Promise.race([dryRun, setTimeout(30_000, {}, { ref: false })]);
  await lock.release();
  expect(report).toMatchObject({ status: 'SUCCEEDED' });
  expect(await changesOf(report)).toContain('ADDED wh.free.s.v.column.a');
});

test('uploads of SQL land while dry runs analyse theirs, and an aborted dry run stops', async () => {
  const slow = times(8, (n) => view(`wh.dry.s.v${n}`, slowSql(25_000)));
  const dryRuns = [await openRun('dry1', slow, true), await openRun('dry2', slow, true)];
  const answers = dryRuns.map((run) => run.finish());
  for (const round of [1, 2, 3]) {
    const views = times(21, (n) => view(`wh.beside${round}.s.v${n}`, 'select a from t'));
    await server.upload('beside', views);
  }
  for (const run of dryRuns) await run.abort();
  for (const { errors } of await Promise.all(answers)) {
    expect(errors[0].message).toContain('has already ended');
  }
  for (const run of dryRuns) expect(await changesOf(run)).toEqual([]);
});

test('an upload waits for the analysis of its own SQL and no other, and gets its report', async () => {
  const uri = 'wh.own.s.slow';
  await server.upload('slow', [view(uri, 'select a from t')]);
  const changed = view(uri, `${slowSql(3_000)} select (; select b from t`);
  let analysing = true;
  const first = server.upload('slow', [changed, table('wh.own.s.mark')]);
  void first.finally(() => (analysing = false));
  await untilShown('wh.own.s.mark');
  await server.upload('quick', [view('wh.own.s.quick', 'select a from u')]);
  expect(await server.uris('wh.own.s.quick', 'upstream')).toEqual(['wh.own.s.u']);
  expect(analysing).toBe(true);

  const resent = server
    .upload('slow', [changed])
    .then(() => server.resource(uri, 'columns { name }'));
  const other = server.upload('tables', [
    table('wh.own.s.t'),
    ...['a', 'b', 'c'].map((name) => column('wh.own.s.t', name)),
  ]);
  expect(await resent).toEqual({ columns: [{ name: 'b' }] });
  await other;
  expect((await first).problems).toMatchObject([{ code: 'SQL_SYNTAX', uri, index: 0 }]);
  expect(await changesOf(await first)).toContain(`ADDED ${uri}.column.b`);
});

test("inference leaves the uploader's own warnings about a view", async () => {
  const uri = 'wh.warned.s.v';
  const run = await openRun('warned', [view(uri, 'select a from t')], false);
  await run.finish(`warnings: [{ code: "SQL_TEMPLATE", message: "Guessed.", uri: "${uri}" }]`);
  expect((await runOf(run, 'problems { nodes { code } }')).problems.nodes).toEqual([
    { code: 'SQL_TEMPLATE' },
  ]);
});

test('many views settle while more keep arriving', async () => {
  const copy = (name: string) => view(`wh.trickle.s.${name}`, `select a, b, c from t -- ${name}`);
  let settled = false;
  const bulk = server
    .upload(
      'bulk',
      times(300, (n) => copy(`v${n}`)),
    )
    .finally(() => (settled = true));
  const trickled = [];
  while (!settled && trickled.length < 150) {
    trickled.push(server.upload('trickle', [copy(`w${trickled.length}`)]));
    await setTimeout(300);
  }
  expect(settled).toBe(true);
  await Promise.all([bulk, ...trickled]);
  expect(await server.resource('wh.trickle.s.t', 'downstream { totalCount }')).toEqual({
    downstream: { totalCount: 300 + trickled.length },
  });
});

onServer('SQL that the database refuses is set aside until it is sent again', async () => {
  await server.upload('poison', [view('wh.poison.s.bad', 'select earlier from t')]);
  const mend = await failColumn('poison', 'check_violation');
  const bad = view('wh.poison.s.bad', 'select poison from t');
  const good = view('wh.poison.s.good', 'select a from t');
  const run = await server.upload('poison', [bad, good]);
  expect(run).toMatchObject({
    status: 'SUCCEEDED',
    problems: [{ code: 'SQL_SET_ASIDE', uri: bad.uri, index: 0 }],
  });
  expect(await runOf(run, 'pendingAnalyses')).toEqual({ pendingAnalyses: 0 });
  expect(await server.uris('wh.poison.s.t', 'downstream')).toEqual([good.uri]);
  expect(await server.resource(bad.uri, 'columns { name }')).toEqual({ columns: [] });
  expect(await warningsOfReads()).toEqual(['LINEAGE_SET_ASIDE']);
  expect((await server.upload('poison', [good, bad])).problems).toMatchObject([
    { code: 'SQL_SET_ASIDE', index: 1 },
  ]);

  await mend();
  await server.upload('poison', [bad]);
  expect(await server.uris(bad.uri, 'upstream')).toEqual(['wh.poison.s.t']);
  expect(await warningsOfReads()).toEqual([]);
});

onServer('set-aside SQL keeps its lineage, and is tried again when its table changes', async () => {
  const [t, old, fresh] = ['t', 'old', 'fresh'].map((name) => `wh.kept.s.${name}`);
  const sendTable = (name: string) =>
    server.upload('kept-table', [table(t), column(t, name)], { snapshot: true });
  await server.upload('kept', [view(old, 'select * from t')]);
  await failColumn('poison', 'check_violation');
  expect(codesOf(await sendTable('poison'))).toEqual(['SQL_SET_ASIDE']);
  await server.upload('kept', [view(fresh, 'select * from t')]);
  await server.upload('kept-gone', [view('wh.kept.s.gone', 'select poison from u')]);
  expect(await server.uris(t, 'downstream')).toEqual([old]);

  await sendTable('a');
  expect(await server.uris(`${t}.column.a`, 'downstreamFields')).toEqual([
    `${fresh}.column.a`,
    `${old}.column.a`,
  ]);
  await server.deleteSource('kept-gone');
  expect(await warningsOfReads()).toEqual([]);
});

onServer('SQL that keeps ending the server is set aside', async () => {
  await server.upload('deadly', [view('wh.deadly.s.v', 'select a from t')]);
  await sql(`
    INSERT INTO pending_analysis (resource_id, scope_id, attempts, retry_at)
    SELECT resource_id, scope_id, 4, 'infinity' FROM observation JOIN resource ON id = resource_id
    WHERE uri = 'wh.deadly.s.v' AND observation.properties ? 'raw_code'`);
  const resent = await server.upload('deadly', [view('wh.deadly.s.v', 'select a from t')]);
  expect(codesOf(resent)).toEqual(['SQL_SET_ASIDE']);
  expect(await warningsOfReads()).toEqual(['LINEAGE_SET_ASIDE']);
  expect(await server.uris('wh.deadly.s.v', 'upstream')).toEqual(['wh.deadly.s.t']);
  await server.deleteSource('deadly');
});

onServer(
  "a failure that is not the SQL's fault postpones its analysis, and loses nothing",
  async () => {
    const views = times(5, (n) => view(`wh.passing.s.v${n}`, 'select * from t'));
    await server.upload('passing', views);
    const mend = await failInserts('edge', 'true', 'insufficient_privilege');
    const t = 'wh.passing.s.t';
    const run = await server.upload('passing-table', [table(t), column(t, 'a')]);
    expect(codesOf(run)).toEqual(['SQL_POSTPONED']);
    expect(await runOf(run, 'pendingAnalyses')).toEqual({ pendingAnalyses: 5 });
    expect(await server.uris(t, 'downstream')).toHaveLength(5);
    expect(await warningsOfReads()).toEqual(['LINEAGE_PENDING']);

    await mend();
    await server.upload('passing', views);
    expect(await server.uris(`${t}.column.a`, 'downstreamFields')).toHaveLength(5);
  },
);

onServer.each(['query_canceled', 'out_of_memory'])(
  'a view that always ends in %s holds up no other',
  async (condition) => {
    const schema = `wh.${condition}.s`;
    await failColumn('poison', condition);
    const good = times(5, (n) => view(`${schema}.good${n}`, 'select a from t'));
    const run = await server.upload(condition, [
      view(`${schema}.bad`, 'select poison from t'),
      ...good,
    ]);
    expect(run.problems).toMatchObject([
      { code: 'SQL_POSTPONED', message: expect.stringMatching(/statement_timeout|out of memory/) },
    ]);
    expect(await server.uris(`${schema}.t`, 'downstream')).toHaveLength(5);
    await server.deleteSource(condition);
    expect(await warningsOfReads()).toEqual([]);
  },
);

onServer(
  'views that have long been failing take turns, so that a sound one is reached',
  async () => {
    const bad = times(3, (n) => view(`wh.turns.s.bad${n}`, 'select poison from t'));
    const views = [...bad, view('wh.turns.s.sound', 'select a from t')];
    const mend = await failInserts('edge', 'true', 'query_canceled');
    await server.upload('turns', views);
    await sql(`UPDATE pending_analysis SET failures = 6, retry_at = now() + interval '1 hour'`);
    await mend();
    await failColumn('poison', 'query_canceled');
    for (let tries = 0; tries < 2; tries++) await server.upload('turns', views);
    expect(await server.uris('wh.turns.s.sound', 'upstream')).toEqual(['wh.turns.s.t']);
    await server.deleteSource('turns');
  },
);

onServer("the queue is worked through although one run's analysis keeps failing", async () => {
  const mend = await failColumn('poison', 'disk_full');
  const send = (name: string, code: string) =>
    server.upload(name, [view(`wh.left.s.${name}`, code)]).catch(() => {});
  await send('stuck', 'select poison from t');
  await sql(`CREATE TRIGGER fail BEFORE INSERT ON edge FOR EACH ROW EXECUTE FUNCTION fail()`);
  await send('behind', 'select a from t');
  await sql('DROP TRIGGER fail ON edge');
  await eventually(
    async () => expect(await server.uris('wh.left.s.behind', 'upstream')).toHaveLength(1),
    20,
  );
  await mend();
  await send('stuck', 'select poison from t');
  expect(await warningsOfReads()).toEqual([]);
});

onServer('a dry run that is cut off after its preview has no changes and no verdict', async () => {
  await failInserts('run_change', 'NEW.position < 1000', 'query_canceled');
  const run = await openRun('cut', [view('wh.cut.s.v', 'select a from t')], true);
  await run.finish();
  expect(await server.refusal(`{ run(id: ${run.id}) { verdict { outcome } } }`)).toMatchObject({
    code: 'CONFLICT',
  });
  expect(await changesOf(run)).toEqual([]);
});

test('a dry run with too much SQL to preview says so', async () => {
  const code = `select a from t -- ${'x'.repeat(900_000)}`;
  const views = times(56, (n) => view(`wh.huge.s.v${n}`, code));
  const run = await server.upload('huge', views, { dryRun: true });
  expect(run).toMatchObject({ status: 'SUCCEEDED', created: 56 });
  expect((await runOf(run, 'verdict { blindSpots { code } }')).verdict.blindSpots).toEqual([
    { code: 'SQL_NOT_PREVIEWED' },
  ]);
});

test('views that pass their columns round a cycle in changing order are solved', async () => {
  const views = Object.entries({
    t: 'select *, 1 as one from v',
    u: 'select *, 1 as one from t',
    v: 'select l.*, r.z as rz from w l join t r on l.x = r.x',
    w: 'select * from u',
  }).map(([name, code]) => view(`wh.ring.s.${name}`, code));
  await expectPreviewed('ring', views, false);
  const { columns } = await server.resource('wh.ring.s.w', 'columns { name }');
  expect(columns.map(({ name }) => name).sort()).toEqual(['one', 'rz']);
});

test('a dry run solves together a cycle that it closes over several rounds', async () => {
  const halfRound = `select 1 /* ${'x'.repeat(700_000)} */;`.repeat(3);
  const views = [
    view('wh.apart.s.a', `${halfRound} select 1 as one, * from b`),
    view('wh.apart.s.b', `${halfRound} select 2 as two, * from a`),
  ];
  const send = async (dryRun: boolean) =>
    new Set(await changesOf(await server.upload('apart', views, { dryRun })));
  expect(await send(true)).toEqual(await send(false));
});

test('a dry run does not warn of the readers of a view that gains no columns', async () => {
  await server.upload('blank', [view('wh.blank.s.reader', 'select * from v')]);
  await expectPreviewed('blank', [view('wh.blank.s.v', 'select * from t')], false);
});

test('a dry run reports what the real run then does, down any chain of views', async () => {
  const name = fc.constantFrom('t', 'u', 'v', 'w');
  const code = fc
    .tuple(fc.nat(3), name, name)
    .map(
      ([form, a, b]) =>
        [
          `select * from ${a}`,
          `select *, 1 as one from ${a}`,
          `select x as y from ${a} where z > 0`,
          `select l.*, r.z as rz from ${a} l join ${b} r on l.x = r.x`,
        ][form],
    );
  const tables = fc.uniqueArray(
    fc.tuple(name, fc.oneof(code, code, fc.subarray(['x', 'y', 'z']))),
    {
      minLength: 1,
      selector: ([name]) => name,
    },
  );
  const steps = fc.array(fc.tuple(tables, fc.boolean()), { minLength: 3, maxLength: 3 });
  let trials = 0;
  const property = fc.asyncProperty(fc.noBias(steps), async (uploads) => {
    const source = `wh.same${trials++}.s`;
    for (const [states, snapshot] of uploads) {
      const observations = states.flatMap(([name, state]) => {
        const uri = `${source}.${name}`;
        return Array.isArray(state)
          ? [table(uri), ...state.map((it) => column(uri, it))]
          : [view(uri, state)];
      });
      await expectPreviewed(source, observations, snapshot);
    }
  });
  const numRuns = 2 * Number(process.env.PROPERTY_RUNS ?? 5);
  await fc.assert(property, { seed: 11, numRuns, endOnFailure: true });
}, 600_000);

test('a type that becomes field-like, or stops being so, is as if it always had been', async () => {
  const register = (fieldLike: boolean) =>
    server.query(
      `mutation { registerResourceType(type: "slot", fieldLike: ${fieldLike}) { type } }`,
    );
  const facts = { parent_container: 'wh.late.s.t', ordinal_position: 3, native_data_type: 'int' };
  await register(false);
  await server.upload(
    'late',
    [
      table('wh.late.s.t'),
      observe('wh.late.s.t.x', 'slot', facts),
      view('wh.late.s.v', 'select * from t'),
    ],
    { settings: { openProperties: true } },
  );
  const columnsOf = async (uri) =>
    (await server.resource(uri, 'columns { name ordinal nativeDataType }')).columns;

  await register(true);
  expect(await columnsOf('wh.late.s.t')).toEqual([
    { name: 'x', ordinal: 3, nativeDataType: 'int' },
  ]);
  expect(await columnsOf('wh.late.s.v')).toMatchObject([{ name: 'x' }]);
  await register(false);
  expect([await columnsOf('wh.late.s.t'), await columnsOf('wh.late.s.v')]).toEqual([[], []]);
});
