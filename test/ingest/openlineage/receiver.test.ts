import { gzipSync } from 'node:zlib';
import { eventually } from '../../support/eventually';
import { scratchFile } from '../../support/scratch';
import { useServer } from '../../support/TestServer';
import { at, event, from, PREFIX, table } from './events';
import { post } from './post';

const server = useServer();
const send = (value, headers = {}) => post(server, '/api/v1/lineage', value, headers);
const sendBatch = (value, query = '') => post(server, `/api/v1/lineage/batch${query}`, value);
const completed = (job, minute, inputs, outputs = []) =>
  event('COMPLETE', `run${minute}`, minute, inputs, outputs, job);

/** The route waits only a second for the graph, which a busy machine can outlast. */
function expectInputs(job, names) {
  return eventually(async () => {
    const inputs = await server.uris(`job.airflow.${job}`, 'upstream');
    expect(inputs).toEqual(names.map((name) => `${PREFIX}.${name}`));
  });
}

describe('POST /api/v1/lineage', () => {
  test('an event becomes a job, tables, columns and edges', async () => {
    const columnLineage = { fields: { id: { inputFields: [from('raw', 'id')] } } };
    const start = event('START', 'a', 1, ['raw'], [table('clean', { columnLineage })]);
    start.run.facets = { parent: { job: { namespace: 'airflow', name: 'nightly' } } };
    expect(await send(start)).toEqual({ status: 200, body: { status: 'success', warnings: [] } });

    await expectInputs('load', ['raw']);
    const fields = `sources { name priority } containerChain { name } upstream { nodes { name } }
      definer { name parent { name type } }
      columns { name resource { upstreamFields { edges { node { uri } clauses } } } }`;
    const edges = [{ node: { uri: `${PREFIX}.raw.column.id` }, clauses: ['SELECT'] }];
    expect(await server.resource(`${PREFIX}.clean`, fields)).toEqual({
      sources: [{ name: 'openlineage', priority: 10 }],
      containerChain: [{ name: 'public' }, { name: 'shop' }],
      upstream: { nodes: [{ name: 'raw' }] },
      definer: { name: 'load', parent: { name: 'nightly', type: 'job' } },
      columns: [{ name: 'id', resource: { upstreamFields: { edges } } }],
    });
  });

  test("a newer completed run replaces its job's edges, and no other job's", async () => {
    await send(completed('one', 1, ['a', 'b'], ['shared']));
    await send(completed('two', 1, ['a'], ['shared']));
    await send(completed('one', 2, ['c'], ['shared']));
    await expectInputs('one', ['c']);
    expect(await server.uris(`${PREFIX}.shared`, 'upstream')).toEqual([
      `${PREFIX}.a`,
      `${PREFIX}.c`,
    ]);
    expect(await server.resource(`${PREFIX}.b`, 'uri')).toBeNull();
  });

  test('the body may be gzipped', async () => {
    const body = gzipSync(JSON.stringify(completed('zipped', 1, ['a'])));
    expect((await send(body, { 'content-encoding': 'gzip' })).status).toBe(200);
    await expectInputs('zipped', ['a']);
  });

  test('events sent at once all land', async () => {
    const names = [...'abcdefghijklmnop'];
    await Promise.all(names.map((name) => send(event('RUNNING', 'r', 1, [name], [], 'busy'))));
    await expectInputs('busy', names);
  });

  test('a bad facet is reported, and its event kept', async () => {
    const { body } = await send(completed('odd', 1, [table('a', { schema: 7 })]));
    expect(body.warnings).toMatchObject([{ code: 'BAD_FACET', uri: 'job.airflow.odd' }]);
    await expectInputs('odd', ['a']);
  });

  test('a dataset event describes its table', async () => {
    await send({
      eventTime: at(1),
      dataset: table('alone', { documentation: { description: 'Hi' } }),
    });
    await eventually(async () =>
      expect(await server.resource(`${PREFIX}.alone`, 'description')).toEqual({
        description: 'Hi',
      }),
    );
  });

  test.each([
    [{}, 400, '"eventTime" is required.'],
    [[], 400, 'Send a list to /api/v1/lineage/batch.'],
    [Buffer.from('{"job"'), 400, 'JSON'],
    [Buffer.from(''), 400, '"eventTime" is required.'],
    [Buffer.alloc(65 * 2 ** 20, ' '), 413, 'too large'],
  ])('a bad body is refused (%#)', async (value, status, message) => {
    const errors = [{ message: expect.stringContaining(message) }];
    expect(await send(value)).toMatchObject({ status, body: { errors } });
  });
});

describe('POST /api/v1/lineage/batch', () => {
  test('good events are kept, and bad ones listed', async () => {
    const { status, body } = await sendBatch([completed('batched', 1, ['a']), { job: {} }]);
    expect(status).toBe(200);
    expect(body).toMatchObject({
      status: 'partial_success',
      summary: { received: 2, successful: 1, failed: 1 },
      failed_events: [{ index: 1, reason: '"eventTime" is required.', retriable: false }],
    });
    await expectInputs('batched', ['a']);
  });

  test('a batch larger than one drain lands whole', async () => {
    await sendBatch(Array.from({ length: 1100 }, (_, n) => completed('often', n, [`t${n}`])));
    await expectInputs('often', ['t1099']);
  });

  test('deleting the source forgets its events', async () => {
    await sendBatch([completed('forgotten', 9, ['new'])], '?source=staging');
    await expectInputs('forgotten', ['new']);
    await server.deleteSource('staging');
    await sendBatch([completed('forgotten', 1, ['old'])], '?source=staging');
    await expectInputs('forgotten', ['old']);
  });
});

describe('headwater import openlineage', () => {
  const file = (...events) => scratchFile('events.json', JSON.stringify(events));
  const run = (...args) => server.cli(['import', 'openlineage', ...args]);

  test('files add up with received events, and the report is printed', async () => {
    await send(event('START', 'a', 1, ['a'], [], 'mixed'));
    await expectInputs('mixed', ['a']);
    const lines = ['b', 'c'].map((name) =>
      JSON.stringify(event('RUNNING', 'a', 2, [name], [], 'mixed')),
    );
    const { code, stdout } = await run(scratchFile('events.log', lines.join('\r\n')));
    expect(code).toBe(0);
    expect(stdout).toMatch(/^Run \d+ of openlineage: /);
    expect(await server.uris('job.airflow.mixed', 'upstream')).toHaveLength(3);
  });

  test('a bad event is named by its file and place, and the rest land', async () => {
    const lines = scratchFile('more.jsonl', '\n{oops\n');
    const { code, stderr } = await run(
      file(completed('partly', 1, ['a']), { eventTime: 'now' }),
      lines,
    );
    expect(code).toBe(3);
    expect(stderr).toContain('events.json, event 2: "eventTime" must be a time like');
    expect(stderr).toContain('more.jsonl, line 2: This is not JSON');
    await expectInputs('partly', ['a']);
  });

  test('a dry run, a refused run and an unreadable file keep no event', async () => {
    const many = Array.from({ length: 30 }, (_, n) => `input${n}`);
    const shrink = file(completed('wide', 9, ['few']));
    const source = ['--source', 'guarded'];
    expect((await run(file(completed('wide', 1, many)), ...source)).code).toBe(0);

    const dry = await run(shrink, ...source, '--dry-run', '--force');
    expect(dry.stdout).toContain('1 created, 1 updated, 2 unchanged, 30 removed');
    expect(await run(shrink, ...source)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('--force'),
    });
    const cut = await run(shrink, scratchFile('cut.json', '[{"job"'), ...source, '--force');
    expect(cut).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('cut.json is cut short'),
    });

    await run(file(event('START', 'x', 2, ['one_more'], [], 'wide')), ...source);
    expect(await server.uris('job.airflow.wide', 'upstream')).toHaveLength(31);
    expect((await run(shrink, ...source, '--force')).code).toBe(0);
    await expectInputs('wide', ['few']);
  });
});
