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
const slowViews = (schema: string) =>
  times(3, (n) => view(`${schema}.slow${n}`, `select a, b from t where c > ${n};`.repeat(25_000)));

async function changesOf({ id }) {
  const { run } = await server.query(`{ run(id: ${id}) {
    resourceChanges(first: 10000) { nodes { change uri } }
    edgeChanges(first: 10000) { nodes { change kind from to } }
  } }`);
  const all = [...run.resourceChanges.nodes, ...run.edgeChanges.nodes];
  return all.map((it) => Object.values(it).join(' ')).sort();
}

onServer('a dry run previews its inference while another holds the write lock', async () => {
  const lock = await holdLock(server.database.url, 'SELECT pg_advisory_xact_lock(4845232837)');
  const dryRun = server.upload('free', [view('wh.free.s.v', 'select a from t')], { dryRun: true });
  const report = await Promise.race([dryRun, setTimeout(30_000, {}, { ref: false })]);
  await lock.release();
  expect(report).toMatchObject({ status: 'SUCCEEDED' });
  expect(await changesOf(report)).toContain('ADDED wh.free.s.v.column.a');
});

test('uploads land while a dry run analyses its SQL', async () => {
  let analysing = true;
  const dryRun = server
    .upload('dry', slowViews('wh.dry.s'), { dryRun: true })
    .finally(() => (analysing = false));
  let landed = 0;
  for (; analysing; landed++) await server.upload('beside', [table(`beside.t${landed}`)]);
  expect((await dryRun).status).toBe('SUCCEEDED');
  expect(landed).toBeGreaterThan(10);
});

test('an upload waits for its own analysis and for no other', async () => {
  let analysing = true;
  const slow = server.upload('slow', slowViews('wh.own.s')).finally(() => (analysing = false));
  await eventually(async () =>
    expect(await server.resource('wh.own.s.slow0', 'uri')).not.toBeNull(),
  );
  await server.upload('quick', [view('wh.own.s.quick', 'select a from u')]);
  expect(analysing).toBe(true);
  expect(await server.uris('wh.own.s.quick', 'upstream')).toEqual(['wh.own.s.u']);
  await slow;
  expect(await server.uris('wh.own.s.slow2', 'upstream')).toEqual(['wh.own.s.t']);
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

onServer('SQL whose analysis keeps failing is set aside, and the rest is inferred', async () => {
  await server.upload('poison', [view('wh.poison.s.bad', 'select earlier from t')]);
  await runSql(
    server.database.url,
    `ALTER TABLE observation ADD CONSTRAINT refuse CHECK (properties ->> 'name' <> 'poison')`,
  );
  const good = view('wh.poison.s.good', 'select a from t');
  const run = await server.upload('poison', [
    view('wh.poison.s.bad', 'select poison from t'),
    good,
  ]);
  expect(run).toMatchObject({
    status: 'SUCCEEDED',
    problems: [{ code: 'SQL_SET_ASIDE', uri: 'wh.poison.s.bad', index: 0 }],
  });
  expect(await server.uris('wh.poison.s.t', 'downstream')).toEqual([good.uri]);
  expect(await server.resource('wh.poison.s.bad', 'columns { name }')).toEqual({ columns: [] });

  await runSql(server.database.url, 'ALTER TABLE observation DROP CONSTRAINT refuse');
  await server.upload('poison', [view('wh.poison.s.bad', 'select poison from t -- again')]);
  expect(await server.uris('wh.poison.s.bad', 'upstream')).toEqual(['wh.poison.s.t']);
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
      const send = async (dryRun: boolean) => {
        const run = await server.upload(source, observations, { snapshot, dryRun });
        const problems = run.problems.map(({ code, uri }) => `${code} ${uri}`).sort();
        return { changes: await changesOf(run), problems };
      };
      const preview = await send(true);
      expect(preview).toEqual(await send(false));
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
