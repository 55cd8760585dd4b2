import { holdLock, WRITE_LOCK } from '../../faults/holdLock';
import { eventually } from '../../support/eventually';
import { observe } from '../../support/observe';
import { scratchFile } from '../../support/scratch';
import { runSql, SERVER_URL } from '../../support/TestDatabase';
import { TestServer } from '../../support/TestServer';
import { event, from, PREFIX, table } from './events';
import { post } from './post';

const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const small = (job, minute = 1) => event('COMPLETE', `r${minute}`, minute, [`t${minute}`], [], job);

/** About 340 KB: 1,000 columns, each made from three. */
function wide(job, minute, eventType = 'COMPLETE') {
  const inputFields = (n) => times(3, (k) => from(`${job}_in`, `column_${n + k}`));
  const fields = Object.fromEntries(times(1000, (n) => [`c${n}`, { inputFields: inputFields(n) }]));
  const output = table(`${job}_out`, { columnLineage: { fields } });
  return event(eventType, `r${minute}`, minute, [`${job}_in`, `t${minute}`], [output], job);
}

let server: TestServer;
async function startServer() {
  server = await new TestServer({ env: { NODE_OPTIONS: '--max-old-space-size=512' } }).start();
}

const sql = (statement) => runSql(server.database.url, statement);
const send = (events, query = '') => post(server, `/api/v1/lineage/batch${query}`, events);
const expectInputs = (job, names, seconds?) =>
  eventually(async () => {
    const inputs = await server.uris(`job.airflow.${job}`, 'upstream');
    expect(inputs).toEqual(names.map((name) => `${PREFIX}.${name}`));
  }, seconds);

async function importLines(lines) {
  const body = lines.map((it) => `${JSON.stringify(it)}\n`).join('');
  const response = await server.fetch('/v1/sources/openlineage/openlineage', {
    method: 'POST',
    body,
  });
  return JSON.parse(await response.text());
}

async function setAsideProblems() {
  const { runs } = await server.query(
    '{ runs(first: 1000) { nodes { problems { nodes { code uri message } } } } }',
  );
  return runs.nodes.flatMap((run) => run.problems.nodes).filter((it) => /ASIDE/.test(it.code));
}

/** Column lineage that names its output, of `length` characters, once for each of its columns. */
function repetitive(job, columns, length) {
  const fields = Object.fromEntries(times(columns, (n) => [n, { inputFields: [from('a', 'b')] }]));
  const output = table('x'.repeat(length), { columnLineage: { fields } });
  return event('COMPLETE', 'r', 1, [], [output], job);
}

describe('on either database', () => {
  beforeAll(startServer);
  afterAll(() => server.stop());

  test('an event that would expand past the limit is refused, and its batch kept', async () => {
    const { body } = await send([repetitive('vast', 10_000, 1_000_000), small('plain')]);
    expect(body.failed_events).toMatchObject([
      { index: 0, reason: expect.stringContaining('limit of 100000000 characters') },
    ]);
    await expectInputs('plain', ['t1']);
  });

  test('an event whose records pass the limit is set aside, and the rest land', async () => {
    const names = (side) => times(300, (n) => `${side}${n}${'x'.repeat(1_800)}`);
    await send([small('before'), event('START', 'r', 1, names('i'), names('o'), 'vast')]);
    await eventually(async () =>
      expect(await setAsideProblems()).toMatchObject([
        { uri: 'job.airflow.vast', message: expect.stringContaining('limit of 128000000') },
      ]),
    );
    await expectInputs('before', ['t1']);
  });

  test('a late event that brings back a run whose column lineage was dropped is warned of', async () => {
    const inputFields = times(21, (n) => from('in', `c${n}`));
    const fields = Object.fromEntries(times(1_000, (n) => [`c${n}`, { inputFields }]));
    const vast = event('COMPLETE', 'b', 3, ['in'], [table('out', { columnLineage: { fields } })]);
    const first = await importLines([vast, event('COMPLETE', 'a', 4, ['in'], ['out'])]);
    expect(first.problems.nodes).toEqual([]);
    expect((await importLines([event('START', 'a', 1)])).problems.nodes).toMatchObject([
      { code: 'COLUMN_LINEAGE_DROPPED', uri: 'job.airflow.load' },
    ]);
  });

  test("a batch's answer lists 10,000 warnings, and counts the rest", async () => {
    const bad = { ...small('odd'), inputs: times(6_000, () => 0) };
    const { warnings } = (await send([bad, bad])).body;
    expect(warnings).toHaveLength(10_001);
    expect(warnings.at(-1)).toMatchObject({ message: expect.stringMatching(/^2000 more/) });
  });

  test("an import's problems name their lines", async () => {
    const report = await importLines([small('a'), {}, { ...small('b'), outputs: [0] }]);
    expect(report).toMatchObject({ status: 'SUCCEEDED', invalid: 1 });
    expect(report.problems.nodes.map(({ code, line }) => [code, line]).sort()).toEqual([
      ['BAD_DATASET', 3],
      ['INVALID_EVENT', 2],
    ]);
  });

  test("the problems of the command's import name the file and the place", async () => {
    const file = scratchFile('events.json', JSON.stringify([small('a'), {}]));
    await server.cli(['import', 'openlineage', file, '--source', 'file']);
    const { runs } = await server.query(
      '{ runs(source: "file") { nodes { problems { nodes { file message } } } } }',
    );
    expect(runs.nodes[0].problems.nodes).toEqual([
      { file, message: expect.stringContaining('events.json, event 2: ') },
    ]);
  });
});

(SERVER_URL ? describe : describe.skip)('on a Postgres server', () => {
  beforeEach(startServer);
  afterEach(() => server.stop());

  const pending = () => sql('SELECT scope, attempts, set_aside_at FROM pending_event');

  test('500 wide events of unknown size drain in a heap of 512 MB', async () => {
    const lock = await holdLock(server.database.url, WRITE_LOCK);
    await send(times(10, (n) => wide(`job${n}`, 1)));
    await server.kill('SIGKILL');
    // Later runs of the same jobs, stored without their size as the first release stores them.
    await sql(`
      INSERT INTO pending_event (source_id, scope, warnings, history)
      SELECT source_id, scope, warnings, jsonb_set(history, '{runs,0}', history #> '{runs,0}'
        || jsonb_build_object('id', 'later' || n, 'startedAt', 1800000000000 + n))
      FROM generate_series(1, 49) AS n, pending_event ORDER BY n`);
    await lock.release();
    await server.start();
    await send([small('last')]);

    const { child, output } = server.process;
    const isOver = async () =>
      child.signalCode !== null || (await sql('SELECT FROM pending_event LIMIT 1')).length === 0;
    await eventually(async () => expect(await isOver()).toBe(true), 300);
    expect(output.stderr).not.toContain('out of memory');
    await expectInputs('last', ['t1']);
    expect(await server.uris(`${PREFIX}.job9_out.column.c999`, 'upstreamFields')).toHaveLength(3);
    const newest = await sql(`SELECT history #>> '{runs,0,id}' AS id FROM job_history ORDER BY 1`);
    expect(newest.map(({ id }) => id)).toEqual([...times(10, () => 'later49'), 'r1']);
  }, 360_000);

  test('a history does not grow with runs that repeat their column lineage', async () => {
    const size = async () => (await sql('SELECT length(history::text) FROM job_history'))[0].length;
    await importLines([wide('stream', 0, 'START')]);
    const once = await size();
    await importLines(times(10, (n) => wide('stream', n, 'START')));
    expect(await size()).toBeLessThan(once * 1.1);
    expect(await server.uris(`${PREFIX}.stream_out.column.c0`, 'upstreamFields')).toHaveLength(3);
    expect(await server.uris('job.airflow.stream', 'upstream')).toHaveLength(11);
  });

  test('an event that the database refuses is set aside, reported, and can be tried again', async () => {
    await sql(`ALTER TABLE job_history ADD CONSTRAINT picky CHECK (scope <> 'job.airflow.job3')`);
    await send(times(5, (n) => small(`job${n}`)));
    await eventually(async () =>
      expect(await pending()).toMatchObject([
        { scope: 'job.airflow.job3', set_aside_at: expect.anything() },
      ]),
    );
    expect(await server.uris(`${PREFIX}.t1`, 'downstream')).toHaveLength(4);
    expect(await setAsideProblems()).toMatchObject([{ uri: 'job.airflow.job3' }]);
    await eventually(async () =>
      expect(server.process.output.stderr).toMatch(/job\.airflow\.job3.* was set aside/),
    );
    const read = () => server.request(`{ resource(uri: "${PREFIX}.t1") { uri } }`);
    expect((await read()).extensions.warnings).toMatchObject([{ code: 'EVENTS_SET_ASIDE' }]);

    await sql('ALTER TABLE job_history DROP CONSTRAINT picky');
    expect((await send([], '?retry')).body.retried).toBe(1);
    await expectInputs('job3', ['t1']);
    expect((await read()).extensions).toBeUndefined();
  });

  test('an attempt that ends with its server counts, and the sixth sets the event aside', async () => {
    const lock = await holdLock(server.database.url, 'LOCK TABLE job_history');
    await send([small('deadly')]);
    await lock.waitFor(1, 'job_history');
    await server.kill('SIGKILL');
    await lock.release();
    expect(await pending()).toMatchObject([{ attempts: 1 }]);

    await sql('UPDATE pending_event SET attempts = 6');
    await server.start();
    await send([small('next')]);
    await expectInputs('next', ['t1']);
    await eventually(async () =>
      expect(await setAsideProblems()).toMatchObject([
        { uri: 'job.airflow.deadly', message: expect.stringContaining('The server stopped') },
      ]),
    );
  });

  test('kills while an event waits for the write lock do not count against it', async () => {
    const lock = await holdLock(server.database.url, WRITE_LOCK);
    await send([small('patient')]);
    for (let kill = 0; kill < 2; kill++) {
      await lock.waitFor(1, 'advisory');
      await server.kill('SIGKILL');
      await lock.waitFor(0, 'advisory');
      expect(await pending()).toMatchObject([{ attempts: 0 }]);
      await server.start();
    }
    await lock.release();
    await expectInputs('patient', ['t1']);
  });

  test.each(['disk_full', 'admin_shutdown', 'insufficient_privilege'])(
    'no number of failures with %s sets an event aside',
    async (condition) => {
      await sql(`
        CREATE SEQUENCE failures;
        CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$
          BEGIN IF nextval('failures') <= 8 THEN RAISE ${condition}; END IF; RETURN NEW; END $$;
        CREATE TRIGGER fail BEFORE INSERT ON staged_batch FOR EACH ROW EXECUTE FUNCTION fail()`);
      await send([small('innocent')]);
      await eventually(async () => {
        await send([]);
        expect(await pending()).toEqual([]);
      });
      await expectInputs('innocent', ['t1']);
      expect(await setAsideProblems()).toEqual([]);
    },
  );

  /** Makes Postgres fail whenever the history of the job `job0` is written. */
  const failFirstJob = (condition) =>
    sql(`
      CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE ${condition}; END $$;
      CREATE TRIGGER fail BEFORE INSERT ON job_history FOR EACH ROW
        WHEN (NEW.scope = 'job.airflow.job0') EXECUTE FUNCTION fail()`);

  test.each([
    ['query_canceled', 1],
    ['out_of_memory', 1],
    ['configuration_limit_exceeded', 1],
    ['lock_not_available', 0],
  ])('an event that meets %s lets the rest of its batch land', async (condition, setAside) => {
    await failFirstJob(condition);
    await send(times(5, (n) => small(`job${n}`)));
    await eventually(async () => {
      await send([]);
      expect(await pending()).toMatchObject([{ scope: 'job.airflow.job0' }]);
    }, 20);
    expect(await server.uris(`${PREFIX}.t1`, 'downstream')).toHaveLength(4);

    for (let n = 0; n < 5; n++) {
      await send([small(`later${n}`)]);
      await send([]);
    }
    await eventually(async () => expect(await setAsideProblems()).toHaveLength(setAside));
  });

  test('an event that times out is not set aside while no other write succeeds', async () => {
    await failFirstJob('query_canceled');
    await send([small('job0')]);
    await eventually(async () => {
      await send([]);
      expect((await sql(`SELECT FROM run WHERE status = 'FAILED'`)).length).toBeGreaterThan(8);
    });
    await sql('DROP TRIGGER fail ON job_history');
    await send([]);
    await expectInputs('job0', ['t1']);
  });

  test('a wait for the write lock that times out counts against no event', async () => {
    const lock = await holdLock(server.database.url, WRITE_LOCK);
    await send([small('patient')]);
    await lock.waitFor(1, 'advisory');
    await sql(`
      SELECT pg_cancel_backend(pid) FROM pg_stat_activity
      WHERE datname = current_database() AND wait_event = 'advisory'`);
    await eventually(async () => expect(server.process.output.stderr).toContain('cancelled'));
    expect(await pending()).toMatchObject([{ attempts: 0 }]);
    await lock.release();
  });

  test('events land while a view that an earlier event changed waits for its analysis', async () => {
    const view = observe(`${PREFIX}.v`, 'table', { raw_code: 'select * from t' });
    await server.upload('views', [view]);
    // The view's analysis cannot start while its entry in the queue is leased to someone else.
    await sql(`
      CREATE FUNCTION lease() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN NEW.leased_until = now() + '1 hour'; RETURN NEW; END $$;
      CREATE TRIGGER lease BEFORE INSERT ON pending_analysis FOR EACH ROW EXECUTE FUNCTION lease()`);
    const output = table('t', { schema: { fields: [{ name: 'a' }] } });
    await send([event('COMPLETE', 'r', 1, [], [output], 'reshape')]);
    await eventually(async () => expect(await sql('SELECT FROM pending_analysis')).toHaveLength(1));

    await send([small('next')], '?source=other');
    await expectInputs('next', ['t1'], 20);
    await sql('UPDATE pending_analysis SET leased_until = NULL');
    await eventually(async () =>
      expect(await server.uris(`${PREFIX}.v.column.a`, 'upstreamFields')).toHaveLength(1),
    );
  });

  test('an import and an event that merge one job at the same time both count', async () => {
    const running = (input) => event('RUNNING', 'r', 1, [input], [], 'shared');
    const lock = await holdLock(server.database.url, WRITE_LOCK);
    await send([running('a')]);
    await lock.waitFor(1, 'advisory');
    const importing = importLines([running('b'), {}]);
    await eventually(async () => expect(await sql('SELECT FROM staged_batch')).toHaveLength(2));
    await lock.release();
    expect(await importing).toMatchObject({ received: 6, invalid: 1, problems: { totalCount: 1 } });
    await expectInputs('shared', ['a', 'b']);
  });

  test("a symlink, and a job's SQL, reach a run that was staged before they landed", async () => {
    async function race(posted, imported) {
      const lock = await holdLock(server.database.url, WRITE_LOCK);
      await send([posted]);
      await lock.waitFor(1, 'advisory');
      const importing = importLines([imported]);
      await eventually(async () => expect(await sql('SELECT FROM staged_batch')).toHaveLength(2));
      await lock.release();
      expect(await importing).toMatchObject({ status: 'SUCCEEDED' });
    }
    const path = (name) => ({ namespace: 's3://lake', name });
    const reads = (name) => event('COMPLETE', 'r', 1, [path(name)], [], `reads_${name}`);
    const links = (name) => {
      const symlinks = { identifiers: [{ ...table(name), type: 'TABLE' }] };
      return event('COMPLETE', 'r', 1, [], [{ ...path(name), facets: { symlinks } }], name);
    };
    await race(links('a'), reads('a'));
    await expectInputs('reads_a', ['a']);
    await race(reads('b'), links('b'));
    await expectInputs('reads_b', ['b']);

    const start = event('START', 'r', 1, ['a'], [], 'query');
    start.job.facets = { sql: { query: 'select x from a' } };
    await race(event('COMPLETE', 'r', 2, [], ['out'], 'query'), start);
    await send([]);
    await eventually(async () =>
      expect(await server.uris(`${PREFIX}.a.column.x`, 'downstreamFields')).toEqual([
        `${PREFIX}.out.column.x`,
      ]),
    );
  });
});
