import fc from 'fast-check';
import { eventually } from '../support/eventually';
import { indexesLoaded } from '../support/indexesLoaded';
import { column, observe, table } from '../support/observe';
import { useServer } from '../support/TestServer';
import { times } from '../support/times';

// Two servers get the same uploads, and so give out the same ids. Postgres serves all of one's reads.
const indexed = useServer();
const plain = useServer({ env: { HEADWATER_ADJACENCY_INDEX: 'false' } });
const onBoth = (work: (server: typeof plain) => Promise<unknown>) =>
  Promise.all([indexed, plain].map(work));

async function expectSame(query: string, variables = {}) {
  const [fromMemory, fromPostgres] = await onBoth((it) => it.query(query, variables));
  expect({ query, variables, data: fromMemory }).toEqual({ query, variables, data: fromPostgres });
  return fromPostgres as Record<string, any>; // eslint-disable-line @typescript-eslint/no-explicit-any
}

/** Until then, all that was uploaded is in patches. */
async function repack(env?: Record<string, string>) {
  await indexed.kill();
  await indexed.start(env);
  await indexesLoaded(indexed);
}

const uris = [...'abcdefghi'].map((it) => `g.${it}`);
const TYPES = `table column column dbt_model dbt_metric dbt_project looker_tile looker_dashboard
  powerbi_page tableau_field gizmo`.split(/\s+/);
const LINKS = `upstream downstream upstream_fields downstream_fields dependency dependent parent
  child definer defined`.split(/\s+/);

const STRUCTURE = `query ($uri: String!) {
  resource(uri: $uri) { dependents(depth: -1) { ...Walk } dependencies(depth: -1) { ...Walk } }
  impact(uris: [$uri]) {
    affected { edges { extent affectedFields path { uri } } } countsByType { value count }
    items { nodes { node { uri } extent affectedFields } } countsByKind { value count } }
} fragment Walk on LineageConnection { edges { depth path { uri } } }`;

async function expectSameStructure() {
  const { resources } = await expectSame(
    `{ resources(eql: "observed = true or observed = false") { nodes { uri } } }`,
  );
  for (const { uri } of resources.nodes) await expectSame(STRUCTURE, { uri });
  const tests = LINKS.flatMap((link) => [
    `has ${link}(uri in ("g.a", "g.b"))`,
    `not has ${link}(name > "d" or has ${link}(true)${link.startsWith('defin') ? '' : ', 1'})`,
  ]);
  const lists = tests.map(
    (it, i) => `l${i}: resources(eql: ${JSON.stringify(it)}) { nodes { uri } }`,
  );
  await expectSame(`{ ${lists.join(' ')} }`);
  return resources.nodes.length;
}

test('dependents, impact and relationship tests are the same from memory, as a graph changes', async () => {
  const uri = fc.constantFrom(...uris);
  const few = fc.uniqueArray(uri, { maxLength: 2 });
  const observation = fc
    .tuple(
      uri,
      fc.constantFrom(...TYPES),
      fc.option(uri, { nil: undefined }),
      few,
      few,
      fc.option(uri, { freq: 2 }),
    )
    .map(([uri, type, parent_container, upstream, upstream_fields, definer]) =>
      observe(
        uri,
        type,
        { parent_container },
        {
          upstream: upstream.slice(1),
          upstream_fields,
          definers: definer && [definer],
        },
      ),
    );
  const uploads = fc.sample(fc.array(observation, { minLength: 5, maxLength: 14 }), {
    seed: 19,
    numRuns: Number(process.env.PROPERTY_RUNS ?? 8),
  });
  let compared = 0;
  for (const [index, observations] of uploads.entries()) {
    const kind = ['chart', 'field', 'dashboard', 'container'][index % 4];
    await onBoth(async (server) => {
      await server.query(`mutation { registerResourceType(
        type: "gizmo", normalizedType: "${kind}", fieldLike: ${kind === 'field'}) { type } }`);
      await server.upload('random', observations, { snapshot: index % 2 === 0, force: true });
    });
    if (index === 4) await repack();
    compared += await expectSameStructure();
  }
  expect(compared).toBeGreaterThan(6 * uploads.length);
});

test('a possible effect passes through a job to what it writes, unless that is traced', async () => {
  const written = (name: string, upstream: string[] = []) =>
    observe(`maybe.${name}`, 'table', {}, { definers: ['maybe.job'], upstream });
  const traced = (name: string) => ({
    ...column(`maybe.${name}`, 'b'),
    relationships: { upstream_fields: [column('maybe.other', 'b').uri] },
  });
  const changed = column('maybe.raw', 'a');
  await onBoth((it) =>
    it.upload('maybe', [
      ...[
        table('maybe.raw'),
        changed,
        observe('maybe.job', 'job', {}, { upstream: ['maybe.raw'] }),
      ],
      ...[written('plain'), table('maybe.beyond', 'maybe.plain')],
      ...[written('traced'), traced('traced'), written('fed', ['maybe.job']), traced('fed')],
    ]),
  );
  const { impact } = await expectSame(
    `{ impact(uris: ["${changed.uri}"]) { affected { edges { extent node { uri } } } } }`,
  );
  expect(impact.affected.edges.map(({ extent, node }) => `${extent} ${node.uri}`)).toEqual([
    'PARTIAL maybe.raw',
    ...['job', 'fed', 'plain', 'beyond'].map((it) => `POSSIBLE maybe.${it}`),
  ]);
  await onBoth((it) => it.deleteSource('maybe'));
});

test("a type's new kind reaches the resources that memory already holds", async () => {
  const register = (kind: string) =>
    indexed.query(
      `mutation { registerResourceType(type: "pane", normalizedType: "${kind}") { type } }`,
    );
  await register('other');
  await indexed.upload('panes', [
    observe('pane.a', 'pane', { parent_container: 'pane.board' }),
    observe('pane.board', 'looker_dashboard'),
  ]);
  expect(await indexed.uris('pane.a', 'dependents')).toEqual([]);
  await register('chart');
  expect(await indexed.uris('pane.a', 'dependents')).toEqual(['pane.board']);
  await indexed.deleteSource('panes');
});

test('a resource has the same name from memory, whatever its letters, and after a rename', async () => {
  const NAMES = ['plain', 'Größe', '売上 📈', 'a "b" \\ c', 'é'.repeat(300), 'n'.repeat(3_000)];
  const FACTS = 'uri name type observed parent { uri name }';
  const read = `{ resource(uri: "named.end") {
    upstream { nodes { ${FACTS} } edges { node { ${FACTS} } } } } }`;
  const inputs = NAMES.map((_, i) => `named.größe_${i}`);
  for (const turn of [0, 1, 2, 3]) {
    const names = NAMES.map((_, i) => NAMES[(i + turn) % NAMES.length]);
    const named = inputs.map((uri, i) =>
      observe(uri, i === turn ? 'column' : 'table', {
        name: names[i],
        parent_container: inputs[i + 1],
      }),
    );
    const end = table('named.end', ...inputs, 'named.unseen');
    await onBoth((it) => it.upload('named', [...named, end]));
    if (turn === 1) await repack();
    const { nodes } = (await expectSame(read)).resource.upstream;
    expect(nodes.map(({ name }) => name)).toEqual(expect.arrayContaining(names));
  }
  await onBoth((it) => it.deleteSource('named'));
});

describe('among thousands of resources', () => {
  const WORDS = ['order', 'orders', 'refund', 'ledger', 'größe', 'id'];
  const tableUri = (i: number) => `lake.sales.${WORDS[i % 5]}_${i}`;
  const tables = Array.from({ length: 130 }, (_, i) => [
    table(tableUri(i), ...(i > 0 ? [tableUri(i >> 1)] : [])),
    ...Array.from({ length: 20 }, (_, j) =>
      column(tableUri(i), j < 6 ? `c${j}` : `${WORDS[j % 6]}${'_x'.repeat(j)}`),
    ),
  ]).flat();
  const SEARCH = `query ($search: String, $types: [String!], $merged: Boolean, $first: Int, $after: String) {
    resources(search: $search, types: $types, merged: $merged, first: $first, after: $after) {
      totalCount nodes { uri } pageInfo { endCursor } } }`;

  async function expectSameSearches() {
    const searches = [
      'lake',
      'column',
      'sa',
      'ake sales',
      'ordre',
      'Größ',
      'lake id',
      'lake.sales',
      'x',
    ];
    for (const search of searches) {
      const { resources } = await expectSame(SEARCH, { search, first: 150 });
      expect(resources.totalCount).toBeGreaterThan(100);
      await expectSame(SEARCH, { search, first: 20, after: resources.pageInfo.endCursor });
    }
    for (const first of [300, 1_100]) await expectSame(SEARCH, { search: 'column', first });
    await expectSame(SEARCH, { search: 'lake', first: 20, types: ['table'] });
    await expectSame(SEARCH, { search: 'lake', first: 20, merged: true });
    await expectSame(SEARCH, { search: 'refund_12', first: 20 });
  }

  beforeAll(async () => {
    const odd = [
      observe('lake.sales', 'column', { name: 'n'.repeat(150) }),
      observe('lake.long', 'column', { name: `${'n'.repeat(300)} lake` }),
    ];
    await onBoth((it) => it.upload('lake', [...tables, ...odd]));
    await repack();
  });

  test('search finds, counts and ranks the same, before and after resources change', async () => {
    await expectSameSearches();
    const changed = [
      observe(tableUri(3), 'table', { name: 'Lake' }, { upstream: [tableUri(1)] }),
      observe('pond.new', 'job', { description: 'Fills the lake.' }),
    ];
    await onBoth((it) =>
      it.upload('lake', [...tables.slice(0, -5), ...changed], { snapshot: true }),
    );
    await expectSameSearches();
    const { resources } = await indexed.query(SEARCH, { search: 'lake', first: 1 });
    expect(resources).toMatchObject({
      totalCount: tables.length - 4,
      nodes: [{ uri: tableUri(3) }],
    });
  });

  test('the most used come first, with those whose source sends a count of its own', async () => {
    const columns = tables.filter(({ properties }) => properties.type === 'column').slice(0, 1_200);
    const usage = columns.map(({ uri }, i) => ({
      user: 'u',
      resource: uri,
      at: new Date(),
      count: 1 + i,
    }));
    const own = [
      observe('own.count', 'column', { uses_30d: 1_198.5 }),
      observe('own.text', 'column', { uses_30d: 'many' }),
    ];
    await onBoth(async (server) => {
      await server.recordUsage('log', usage);
      await server.upload('own', own, { settings: { openProperties: true } });
    });
    const mostUsed = async (first: number) => {
      const { resources } = await indexed.query(`{ resources(types: ["column"], first: ${first},
        orderBy: { property: "uses_30d", descending: true }) { nodes { uri } } }`);
      return resources.nodes.map(({ uri }) => uri);
    };
    const expected = [
      'own.text',
      ...columns
        .map(({ uri }) => uri)
        .reverse()
        .toSpliced(2, 0, 'own.count'),
    ];
    expect(await mostUsed(5)).toEqual(expected.slice(0, 5));
    expect(await mostUsed(1_100)).toEqual(expected.slice(0, 1_100));
  });

  test('a type beside a relationship test narrows that test alone', async () => {
    const reads = `has dependency(uri = '${tableUri(1)}')`;
    for (const eql of [
      `type = 'table' and ${reads}`,
      `not (type = 'table' and ${reads})`,
      `type = 'table' and not ${reads}`,
      `(type = 'job' and ${reads}) or ${reads}`,
      `type != 'job' and ${reads}`,
      `type in ('table', 'job') and type in ('table', 'column', 1) and ${reads}`,
      `type = 'column' and has parent(type = 'table' and ${reads})`,
    ]) {
      const { resources } = await expectSame(`{ resources(eql: "${eql}") { totalCount } }`);
      expect(resources.totalCount).toBeGreaterThan(0);
    }
  });

  test('a relationship test or a filter that passes most of them gives the same', async () => {
    const { many, impact } = await expectSame(`{
      many: resources(eql: "has parent(uri ~ '^lake') and name > 'c1'", first: 5) { totalCount nodes { uri } }
      few: resources(eql: "uri ~ '^lake' and not has parent(type = 'table')", first: 5) { totalCount }
      impact(uris: ["${tableUri(0)}"]) { affected(eql: "name = 'c0'") { totalCount } } }`);
    expect(many.totalCount).toBeGreaterThan(2_000);
    expect(impact.affected.totalCount).toBe(130);
  });

  test('a later page of a large impact shows a change made since the page before', async () => {
    const page = async (after?: string) =>
      (
        await indexed.query(
          `query ($after: String) { impact(uris: ["${tableUri(0)}"]) {
            affected(first: 1, after: $after) { totalCount edges { node { uri } } pageInfo { endCursor } } } }`,
          { after },
        )
      ).impact.affected;
    const first = await page();
    const second = await page(first.pageInfo.endCursor);
    expect(second.totalCount).toBe(first.totalCount);
    expect(second.edges).not.toEqual(first.edges);
    await indexed.upload('late', [table('late.reader', tableUri(129))]);
    expect((await page(first.pageInfo.endCursor)).totalCount).toBe(first.totalCount + 1);
  });
});

test("among many equal ranks, merged results go by their tables' URIs", async () => {
  const pairs = times(2_000, (n) => [
    observe(`dbt.m${1_000 + n}`, 'dbt_model', { description: 'Audited.' }),
    observe(`db.t${2_999 - n}`, 'table', {}, { definers: [`dbt.m${1_000 + n}`] }),
  ]);
  await indexed.upload('pairs', pairs.flat());
  await repack();
  const { resources } = await indexed.query(
    '{ resources(search: "audited", merged: true, first: 2) { nodes { uri } } }',
  );
  expect(resources.nodes).toEqual([{ uri: 'db.t1000' }, { uri: 'db.t1001' }]);
});

test("a pruned resource's id, given to a new one, keeps nothing of the old", async () => {
  await indexed.upload('brief', [
    observe('brief.part', 'column', { parent_container: 'late.reader' }),
  ]);
  await indexed.deleteSource('brief');
  await repack({ HEADWATER_RETENTION_DAYS: '0.00002', HEADWATER_UPKEEP_SECONDS: '0.2' });
  await eventually(async () => {
    const { runs } = await indexed.query('{ runs(source: "brief") { totalCount } }');
    expect(runs.totalCount).toBe(0);
  });
  await indexed.upload('late', [observe('late.fresh', 'job', { parent_container: 'late.reader' })]);
  expect(
    await indexed.query(`{
      impact(uris: ["late.reader"]) { countsByType { value count } }
      resources(search: "fresh") { totalCount } }`),
  ).toEqual({
    impact: { countsByType: [{ value: 'job', count: 1 }] },
    resources: { totalCount: 1 },
  });
});
