import { eventually } from '../support/eventually';
import { column, observe, table } from '../support/observe';
import { useServer } from '../support/TestServer';

const server = useServer({ env: { HEADWATER_UPKEEP_SECONDS: '0.3' } });

const snapshot = { snapshot: true };
const tables = (prefix: string, count: number) =>
  Array.from({ length: count }, (_, i) => table(`${prefix}.t${i}`));
const isObserved = async (uri: string) =>
  (await server.resource(uri, 'observed'))?.observed ?? false;
const sourceNames = async () =>
  (await server.query('{ sources { name } }')).sources.map((it) => it.name);

test('a report counts against what the source had observed', async () => {
  await server.upload('other', [table('c.new')]);
  await server.upload('counts', [table('c.same', 'x', 'y'), table('c.edited'), table('c.gone')]);
  const again = [table('c.same', 'Y', 'x'), table('c.edited', 'x'), table('c.new')];
  expect(await server.upload('counts', again, snapshot)).toMatchObject({
    received: 3,
    created: 1,
    updated: 1,
    unchanged: 1,
    removed: 1,
  });
});

test('sending it again, in any way, moves lastObserved and not firstObserved', async () => {
  const seen = [];
  for (const options of [{}, {}, snapshot]) {
    await server.upload('seen', [table('seen.t')], options);
    seen.push(await server.resource('seen.t', 'firstObserved lastObserved'));
  }
  expect(new Set(seen.map((it) => it.firstObserved))).toEqual(new Set([seen[0].lastObserved]));
  expect(seen[0].lastObserved < seen[1].lastObserved).toBe(true);
  expect(seen[1].lastObserved < seen[2].lastObserved).toBe(true);
});

test('a large upload moves lastObserved of all that it sends, and of nothing else', async () => {
  const all = tables('large', 1_100);
  const lastObserved = (i: number) => server.resource(`large.t${i}`, 'lastObserved');
  await server.upload('large', all);
  const first = await lastObserved(0);
  await server.upload('large', all.slice(1));
  expect(await lastObserved(0)).toEqual(first);
  expect(await lastObserved(1)).not.toEqual(first);
  await server.upload('large', all);
  expect(await lastObserved(0)).toEqual(await lastObserved(1));
  expect(await lastObserved(0)).not.toEqual(first);
});

test('no source can erase the lineage of another', async () => {
  await server.upload('first', [table('e.t', 'e.a', 'e.both')]);
  await server.upload('second', [table('e.t', 'e.b', 'e.both')]);
  const { upstream } = await server.resource(
    'e.t',
    'upstream { edges { node { uri } sources { name } } }',
  );
  expect(upstream.edges).toContainEqual({
    node: { uri: 'e.both' },
    sources: [{ name: 'first' }, { name: 'second' }],
  });
  expect(await server.deleteSource('first')).toMatchObject({ status: 'SUCCEEDED', removed: 1 });
  expect(await server.uris('e.t', 'upstream')).toEqual(['e.b', 'e.both']);
  expect(await sourceNames()).not.toContain('first');
  const refusal = await server.refusal('mutation { deleteSource(name: "secnod") { id } }');
  expect(refusal).toMatchObject({
    code: 'NOT_FOUND',
    message: expect.stringContaining('"second"'),
  });
});

test('a snapshot retires only in the scopes that it covers', async () => {
  const scoped = (scope: string, uri: string) => ({ ...table(uri), scope });
  await server.upload('scopes', [table('s.plain'), scoped('a', 's.a1'), scoped('b', 's.b1')]);
  await server.upload('scopes', [scoped('a', 's.a2')], snapshot);
  expect(await Promise.all(['s.plain', 's.a1', 's.b1'].map(isObserved))).toEqual([
    false,
    false,
    true,
  ]);
  await server.upload('scopes', [scoped('a', 's.a3')], { ...snapshot, scopes: ['b'] });
  expect(await Promise.all(['s.a2', 's.b1'].map(isObserved))).toEqual([true, false]);
  expect(await server.query('{ source(name: "scopes") { scopes } }')).toEqual({
    source: { scopes: ['a'] },
  });
});

test('an invalid record with a readable URI counts as sent', async () => {
  await server.upload('kept', [observe('k.t', 'table', { description: 'old' })]);
  const run = await server.upload('kept', [observe('K.T', 'table', { tags: 1 })], snapshot);
  expect(run).toMatchObject({ status: 'SUCCEEDED', invalid: 1, removed: 0 });
  expect(await server.resource('k.t', 'description')).toEqual({ description: 'old' });
});

describe('the guard on snapshots', () => {
  test('refuses an empty one, unless forced', async () => {
    await server.upload('empty', [table('empty.t')]);
    const run = await server.upload('empty', [], snapshot);
    expect(run).toMatchObject({
      status: 'FAILED',
      removed: 0,
      error: expect.stringContaining('force'),
    });
    expect(await isObserved('empty.t')).toBe(true);
    expect(await server.upload('empty', [], { ...snapshot, force: true })).toMatchObject({
      removed: 1,
    });
  });

  test.each([
    [20, 10, 'SUCCEEDED'],
    [20, 9, 'FAILED'],
    [19, 1, 'SUCCEEDED'],
  ])('of %d resources, keeping %d has %s', async (held, kept, status) => {
    const name = `guard${held}-${kept}`;
    const fields = Array.from({ length: 30 }, (_, i) => column(`${name}.t0`, `c${i}`));
    await server.upload(name, [...tables(name, held), ...fields]);
    const run = await server.upload(name, [...tables(name, kept), table(`${name}.new`)], snapshot);
    expect(run.status).toBe(status);
    expect(await isObserved(`${name}.new`)).toBe(status === 'SUCCEEDED');
    expect(await isObserved(`${name}.t${held - 1}`)).toBe(status === 'FAILED');
  });

  test('does not stop a dry run from listing the changes', async () => {
    await server.upload('listed', tables('listed', 20));
    const run = await server.upload('listed', tables('listed', 1), { ...snapshot, dryRun: true });
    expect(run).toMatchObject({ status: 'FAILED', removed: 19 });
    const { run: listed } = await server.query(
      `{ run(id: ${run.id}) { resourceChanges(change: REMOVED) { totalCount } } }`,
    );
    expect(listed.resourceChanges.totalCount).toBe(19);
  });
});

test('a dry run gives the same report, and leaves graph and sources as they were', async () => {
  await server.upload('dry', [table('d.old'), table('d.kept')]);
  const observations = [table('d.kept', 'd.new'), table('d.new'), table('d.new'), { uri: 'd.bad' }];
  const dry = await server.upload('dry', observations, { ...snapshot, dryRun: true });
  await server.upload('never', observations, { dryRun: true });
  expect([await isObserved('d.old'), await server.resource('d.new', 'uri')]).toEqual([true, null]);
  expect(await sourceNames()).not.toContain('never');
  const real = await server.upload('dry', observations, snapshot);
  const { id, startedAt, finishedAt } = real;
  expect({ ...dry, id, startedAt, finishedAt, dryRun: false }).toEqual(real);
});

test('a source may retire what it has not sent for some time', async () => {
  await server.upload('ageing', [table('a.t')]);
  await server.upload('lasting', [table('a.u')], { settings: { retireAfterDays: 1 } });
  await server.query(
    'mutation { configureSource(name: "ageing", retireAfterDays: 0.000001) { name } }',
  );
  await eventually(async () => expect(await isObserved('a.t')).toBe(false));
  expect(await isObserved('a.u')).toBe(true);
  const { runs } = await server.query('{ runs(source: "ageing") { nodes { removed } } }');
  expect(runs.nodes).toEqual([{ removed: 1 }, { removed: 0 }]);
});
