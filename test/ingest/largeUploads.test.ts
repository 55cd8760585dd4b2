import { request } from 'node:http';
import { gzipSync } from 'node:zlib';
import { eventually } from '../support/eventually';
import { observe, table } from '../support/observe';
import { scratchFile } from '../support/scratch';
import { useServer } from '../support/TestServer';
import { times } from '../support/times';

const server = useServer();
const lines = (...records) =>
  records.map((it) => `${typeof it === 'string' ? it : JSON.stringify(it)}\n`).join('');
const exists = async (uri: string) => (await server.resource(uri, 'uri')) !== null;
const lastRun = async (source: string) =>
  (await server.query(`{ runs(source: "${source}") { nodes { status error } } }`)).runs.nodes[0];

async function stream(path: string, body: string | Buffer, headers = {}) {
  const response = await server.fetch(`/v1/sources/${path}`, { method: 'POST', body, headers });
  return { http: response.status, ...JSON.parse(await response.text()) };
}

describe('streaming JSON Lines', () => {
  test('many batches of gzip make one run, with usage among the observations', async () => {
    const tables = Array.from({ length: 2_500 }, (_, i) => table(`z.${i}`, `z.${i + 1}`));
    const use = { user: 'analyst@example.com', resource: 'z.0', at: '2026-03-01 09:30:00+01' };
    const body = gzipSync(lines(...tables, { uri: 'z.bad' }, use, table('z.0')));
    const run = await stream('zipped/runs', body, { 'content-encoding': 'gzip' });
    expect(run).toMatchObject({ http: 200, received: 2_503, created: 2_501, invalid: 1 });
    expect(run.problems.nodes).toMatchObject([
      { index: 0, code: 'DUPLICATE_URI' },
      { index: 2_500, line: 2_501 },
    ]);
    expect(
      await server.resource('z.0', 'upstream { totalCount } users { edges { lastUsedAt } }'),
    ).toEqual({
      upstream: { totalCount: 0 },
      users: { edges: [{ lastUsedAt: '2026-03-01T08:30:00.000Z' }] },
    });
  });

  test.each(['over HTTP', 'by the command line'])(
    'records late in a long upload %s are checked as early ones are',
    async (way) => {
      const source = way.split(' ')[0];
      await server.query(`mutation {
        registerResourceType(type: "gadget") { type }
        setAlias(from: "${source}.old", to: "${source}.new") { from } }`);
      const varied = (part: string) => {
        const uri = (name: string) => `${source}.old.${part}.${name}`;
        const upstream = [{ uri: uri('in "put"'), role: 'a\nb', clauses: ['WHERE'] }];
        return [
          observe(uri('Größe\\'), 'gadget', { description: 'two\nlines\0' }, { upstream }),
          observe(uri('x'), 'gadgte'),
          '{"uri": ',
          table(uri('twice')),
          table(uri('TWICE'), uri('größe\\')),
          { user: 'analyst@example.com', resource: uri('twice'), at: '2026-03-01' },
          { check: 'fresh', resource: uri('twice'), health: 'failing', at: '2026-03-01' },
        ];
      };
      const filler = Array.from({ length: 6_000 }, (_, i) => ({
        ...{ user: 'filler', resource: 'filled' },
        at: new Date(1_000 * i),
      }));
      const body = lines(...varied('a'), ...filler, ...varied('z'));
      if (way === 'over HTTP') await stream(`${source}/runs`, body);
      else await server.cli(['upload', '--source', source, scratchFile('long.jsonl', body)]);

      const { runs } = await server.query(`{ runs(source: "${source}") { nodes {
        received invalid unknownTypes problems { nodes { code index line } } } } }`);
      const problems = (index: number) => [
        { code: 'TEXT_REPLACED', index, line: index + 1 },
        { code: 'UNKNOWN_TYPE', index: index + 1, line: index + 2 },
        { code: 'INVALID_JSON', index: index + 2, line: index + 3 },
        { code: 'FOLDED_URI', index: index + 3 },
      ];
      expect(runs.nodes).toMatchObject([
        {
          ...{ received: 6_012, invalid: 4, unknownTypes: ['gadgte'] },
          problems: { nodes: [...problems(0), ...problems(6_007)] },
        },
      ]);
      const read = (part: string) =>
        server.resource(
          `${source}.new.${part}.twice`,
          `name health users { totalCount }
           upstream(depth: 2) { edges { clauses node { name type description } } }`,
        );
      const early = JSON.stringify(await read('a'));
      expect(early).toContain('"name":"Größe\\\\","type":"gadget"');
      expect(JSON.stringify(await read('z'))).toBe(early.replaceAll('.new.a.', '.new.z.'));
    },
  );

  test('a late record with millions of invalid items is only an invalid record', async () => {
    const filler = times(5_000, () => ({ check: 'filler', resource: 'items.good' }));
    const zeros = (count: number) => Array(count).fill(0);
    const body = lines(
      ...filler,
      observe('items.a', 'table', { tags: [...times(200, String), ...zeros(2e6)] }),
      observe('items.b', 'table', { table_dependencies: Array(1.3e6).fill('') }),
      observe('items.c', 'table', {}, { upstream: [{ uri: 'items.a', clauses: zeros(2e6) }] }),
      observe('items.good', 'table', { tags: times(200, String) }),
    );
    const run = await stream('items/runs', body);
    expect(run).toMatchObject({ http: 200, created: 1, invalid: 3 });
    expect(run.problems.nodes.map(({ message }) => message)).toEqual([
      expect.stringMatching(/^Line 5001: "properties.tags.200" must be a string.*tags.204"/),
      expect.stringContaining('"properties.table_dependencies.0" is not a valid URI'),
      expect.stringContaining('"relationships.upstream.0.clauses.0" must be one of'),
    ]);
    expect((await server.resource('items.good', 'tags')).tags).toHaveLength(200);
  });

  test('a snapshot of over 10,000 reports and applies what it adds, changes and retires', async () => {
    const described = (uri: string, description: string) => observe(uri, 'table', { description });
    const snapshot = async (records: unknown[]) => {
      const report = await stream('vast/runs?snapshot', lines(...records));
      const { run } = await server.query(`{ run(id: ${report.id}) {
        added: resourceChanges(change: ADDED) { totalCount }
        changed: resourceChanges(change: CHANGED) { nodes { uri changedProperties } }
        retired: resourceChanges(change: REMOVED) { nodes { uri } } } }`);
      const retired = run.retired.nodes.map(({ uri }) => uri).sort();
      return { ...report, added: run.added.totalCount, changed: run.changed.nodes, retired };
    };
    const changeOf = (uri: string) => [{ uri, changedProperties: ['description'] }];
    const shared = ['vast.shared', 'vast.t0'].map((it) => observe(it, 'table', { tags: ['own'] }));
    await server.upload('beside', [...shared, table('vast.reader', 'vast.t1')]);
    await snapshot(['gone', 'shared', 'edited', 'invalid'].map((it) => table(`vast.${it}`)));

    // Over 10,000 claims change, and all but a few of them are of new resources.
    const many = times(10_010, (n) => described(`vast.t${n}`, 'First.'));
    const edited = described('vast.edited', 'Edited.');
    expect(await snapshot([...many, edited, { uri: 'vast.invalid' }])).toMatchObject({
      ...{ created: 10_010, updated: 1, unchanged: 0, removed: 2, invalid: 1, added: 10_010 },
      ...{ changed: changeOf('vast.edited'), retired: ['vast.gone', 'vast.shared'] },
    });
    const read = (name: string) => server.resource(`vast.${name}`, 'description tags');
    expect(await Promise.all(['gone', 'shared', 'edited', 't0', 't1'].map(read))).toEqual([
      null,
      { description: null, tags: ['own'] },
      { description: 'Edited.', tags: [] },
      { description: 'First.', tags: ['own'] },
      { description: 'First.', tags: [] },
    ]);

    // No new, repeated or invalid record may make up for the one that is missing.
    const others = [table('vast.new'), many[1], many.at(-1), { uri: 'vast.unheard' }];
    const kept = [...many.slice(1), described('vast.edited', 'Again.'), table('vast.invalid')];
    expect(await snapshot([...kept, ...others])).toMatchObject({
      ...{ created: 1, updated: 1, unchanged: 10_010, removed: 1, invalid: 1, added: 1 },
      ...{ changed: changeOf('vast.edited'), retired: ['vast.t0'] },
    });
    expect(await read('t0')).toEqual({ description: null, tags: ['own'] });
  });

  test('a report pages through thousands of additions, and the removals among them', async () => {
    const uris = Array.from({ length: 1_300 }, (_, i) => `paged.${1_000 + i}`);
    const send = (read: (uri: string, index: number) => string[]) =>
      stream('paged/runs', lines(table('paged.z', ...uris.flatMap(read))));
    await send((uri, index) => (index % 500 === 1 ? [uri] : ['paged.0']));
    const { id } = await send((uri, index) => (index % 500 === 1 ? ['paged.0'] : [uri]));
    const listed = [];
    for (let after = null, more = true; more;) {
      const { run } = await server.query(
        `query ($after: String) { run(id: ${id}) { edgeChanges(first: 333, after: $after) {
          totalCount nodes { change from } pageInfo { hasNextPage endCursor } } } }`,
        { after },
      );
      expect(run.edgeChanges.totalCount).toBe(1_300);
      listed.push(...run.edgeChanges.nodes);
      ({ endCursor: after, hasNextPage: more } = run.edgeChanges.pageInfo);
    }
    const isRemoved = (_, index: number) => index % 500 === 1;
    expect(listed).toEqual([
      ...uris.filter(isRemoved).map((from) => ({ change: 'REMOVED', from })),
      ...uris.filter((uri, i) => !isRemoved(uri, i)).map((from) => ({ change: 'ADDED', from })),
    ]);
    const counts = `{ run(id: ${id}) { added: edgeChanges(change: ADDED) { totalCount }
      removed: edgeChanges(change: REMOVED, first: 5) { nodes { change } } } }`;
    expect((await server.query(counts)).run).toEqual({
      added: { totalCount: 1_297 },
      removed: { nodes: Array(3).fill({ change: 'REMOVED' }) },
    });
  });

  test('a byte-order mark, CRLF, blank lines and a missing last break make no difference', async () => {
    const body = `\uFEFF${lines(table('w.a'), '', table('w.b')).replaceAll('\n', '\r\n').trimEnd()}`;
    expect(await stream('windows/runs', body)).toMatchObject({ received: 2, created: 2 });
  });

  test('a broken line is named, and keeps a snapshot from retiring anything', async () => {
    await stream('broken/runs', lines(table('b.old')));
    const run = await stream(
      'broken/runs?snapshot',
      lines(table('b.a'), '', '{"uri": "b.old",', table('b.b')),
    );
    expect(run).toMatchObject({ status: 'SUCCEEDED', created: 2, invalid: 1, removed: 0 });
    expect(run.problems.nodes).toMatchObject([
      { code: 'NOTHING_RETIRED' },
      { code: 'INVALID_JSON', index: 1, line: 3, message: expect.stringMatching(/^Line 3: /) },
    ]);
  });

  const whole = lines(...Array.from({ length: 1_500 }, (_, i) => table(`cut.${i}`)));
  test.each([
    ['cut short', whole.slice(0, -9), {}, 400, 'cut short'],
    [
      'cut-short gzip',
      gzipSync(whole).subarray(0, -9),
      { 'content-type': 'application/gzip' },
      400,
      'cut short',
    ],
    ['not UTF-8', Buffer.from(`${whole}"é"\n`, 'latin1'), {}, 400, 'UTF-8'],
    ['one endless line', whole + 'x'.repeat(5_000_000), {}, 413, 'Line 1501'],
  ])('input that is %s changes nothing', async (_, body, headers, http, cause) => {
    const answer = await stream('cut/runs', body, headers);
    expect(answer).toMatchObject({ http, errors: [{ message: expect.stringContaining(cause) }] });
    expect(await exists('cut.0')).toBe(false);
    expect(await lastRun('cut')).toEqual({ status: 'FAILED', error: answer.errors[0].message });
  });

  test('a client that goes away leaves nothing behind', async () => {
    const upload = request(`${server.url}/v1/sources/gone/runs`, { method: 'POST' });
    upload.on('error', () => {}).write(whole);
    await eventually(async () =>
      expect(await lastRun('gone')).toMatchObject({ status: 'RUNNING' }),
    );
    upload.destroy();
    await eventually(async () => expect(await lastRun('gone')).toMatchObject({ status: 'FAILED' }));
    expect(await exists('cut.0')).toBe(false);
    expect(await server.query('{ source(name: "gone") { name } }')).toEqual({ source: null });
  });

  test('a misspelt option is refused, and a refused snapshot is no success', async () => {
    expect(await stream('s/runs?dryrun', lines(table('o.t')))).toMatchObject({ http: 400 });
    expect(await stream('s/runs?snapshot=true', '')).toMatchObject({ http: 422, status: 'FAILED' });
  });
});

describe('a run fed in batches', () => {
  const open = async (source: string) =>
    (await server.query(`mutation { openRun(source: "${source}") { id } }`)).openRun.id;
  const ADD =
    'mutation ($id: ID!, $records: [JSON]!) { addToRun(id: $id, records: $records) { status received } }';

  test('shows nothing until it is finished, and then all of it', async () => {
    await server.upload('fed', [table('f.old')]);
    const id = await open('fed');
    await server.query(ADD, { id, records: [table('f.a')] });
    const { addToRun } = await server.query(ADD, { id, records: [table('f.b', 'f.a'), 5] });
    expect(addToRun).toEqual({ status: 'RUNNING', received: 3 });
    expect([await exists('f.a'), await exists('f.old')]).toEqual([false, true]);

    const finish = `mutation { finishRun(id: ${id}, snapshot: true, warnings: [{ code: "OWN", message: "m" }]) {
      created removed problems { nodes { code index } } } }`;
    expect((await server.query(finish)).finishRun).toEqual({
      created: 2,
      removed: 1,
      problems: {
        nodes: [
          { code: 'OWN', index: null },
          { code: 'INVALID_OBSERVATION', index: 2 },
        ],
      },
    });
    expect(await server.uris('f.b', 'upstream')).toEqual(['f.a']);
    expect(await server.refusal(finish)).toMatchObject({ code: 'CONFLICT' });
    expect(await lastRun('fed')).toEqual({ status: 'SUCCEEDED', error: null });
  });

  test('can be aborted', async () => {
    const id = await open('aborted');
    await server.query(ADD, { id, records: [table('ab.a')] });
    await server.query(`mutation { abortRun(id: ${id}, reason: "No luck.") { id } }`);
    expect(await lastRun('aborted')).toEqual({ status: 'FAILED', error: 'No luck.' });
    expect(await server.refusal(ADD, { id, records: [] })).toMatchObject({ code: 'CONFLICT' });
    expect(await server.refusal(ADD, { id: 'x', records: [] })).toMatchObject({
      code: 'NOT_FOUND',
    });
    expect(await exists('ab.a')).toBe(false);
  });
});
