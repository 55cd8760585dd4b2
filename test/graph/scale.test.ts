import { eventually } from '../support/eventually';
import { observe, table } from '../support/observe';
import { useServer } from '../support/TestServer';

const server = useServer();
const range = (count: number) => Array.from({ length: count }, (_, i) => i);

async function everyPage(read: (after: string) => Promise<{ totalCount; nodes; pageInfo }>) {
  const uris = [];
  for (let after = null; ;) {
    const { totalCount, nodes, pageInfo } = await read(JSON.stringify(after));
    uris.push(...nodes.map((it) => it.uri));
    if (!pageInfo.hasNextPage)
      return { totalCount, count: uris.length, distinct: new Set(uris).size };
    after = pageInfo.endCursor;
  }
}
const PAGE = '{ totalCount nodes { uri } pageInfo { hasNextPage endCursor } }';
const pagesOf = (uri: string, field: string, args: string) =>
  everyPage(
    async (after) =>
      (await server.resource(uri, `${field}(${args}, after: ${after}) ${PAGE}`))[field],
  );

test('a query for 100 resources sends no more statements than the same query for 10', async () => {
  const link = (i: number, step: number) => `n.${String((i + step + 400) % 400).padStart(3, '0')}`;
  const related = (i) => ({
    upstream: [link(i, 100)],
    definers: [link(i, 200)],
    members: [link(i, 300)],
  });
  await server.upload(
    'ring',
    range(400).map((i) =>
      observe(link(i, 0), 'job', { parent_container: `${link(i, 0)}.parent` }, related(i)),
    ),
  );
  await server.recordUsage(
    'ring',
    range(400).map((i) => ({ user: `u.${i}`, resource: link(i, 0), at: new Date() })),
  );

  const level = (inner: string) =>
    ['upstream', 'downstream', 'users', 'members']
      .map((it) => `${it} { nodes { ${inner} } }`)
      .join(' ') + ` parent { ${inner} } definer { ${inner} } columns { name } firstObserved`;
  const statements = async () =>
    Number(
      /^headwater_sql_statements_total (\d+)/m.exec(
        await (await server.fetch('/metrics')).text(),
      )[1],
    );
  // Upkeep and the timing of batches add a few now and then, so the least of several tries counts.
  const cost = async (first: number, fields = level(level('uri'))) => {
    const counts = [];
    for (let tries = 0; tries < 5; tries++) {
      const before = await statements();
      const { resources } = await server.query(
        `{ resources(types: ["job"], first: ${first}) { nodes { ${fields} } } }`,
      );
      expect(resources.nodes).toHaveLength(first);
      counts.push((await statements()) - before);
    }
    return Math.min(...counts);
  };
  await eventually(async () => {
    const [few, many] = [await cost(10), await cost(100)];
    expect(many).toBeLessThanOrEqual(few);
    expect(many).toBeLessThan(70);
    // Only the Prisma client reads this field, so its statements are counted too.
    expect(await cost(10, 'firstObserved')).toBe((await cost(10, 'uri')) + 1);
  }, 20);
});

test('the columns of a table come in order, whether it has few or many', async () => {
  for (const width of [3, 1_200]) {
    const uri = `wide.t${width}`;
    const facts = (i) => ({
      parent_container: uri,
      name: `c${i}`,
      ordinal_position: width - i,
      native_data_type: 'int',
    });
    await server.upload(
      'wide',
      [table(uri), ...range(width).map((i) => observe(`${uri}.column.c${i}`, 'column', facts(i)))],
      { settings: { openProperties: true } },
    );
    const { columns } = await server.resource(uri, 'columns { name ordinal nativeDataType }');
    expect(columns).toEqual(
      range(width).map((i) => ({
        name: `c${width - 1 - i}`,
        ordinal: i + 1,
        nativeDataType: 'int',
      })),
    );
  }
});

test('25,000 results page through completely, with no repeats', async () => {
  const leaves = range(25_000).map((i) =>
    observe(`leaf.${i}`, 'looker_look', {
      parent_container: 'hub',
      table_dependencies: [i < 9_000 ? 'hub' : `leaf.${i % 9_000}`],
    }),
  );
  await server.upload('many', [table('hub'), ...leaves]);
  const all = { totalCount: 25_000, count: 25_000, distinct: 25_000 };
  expect(await pagesOf('hub', 'downstream', 'depth: -1, first: 7000')).toEqual(all);
  expect(await pagesOf('hub', 'children', 'first: 10000')).toEqual(all);
  const listing = (after) =>
    `{ resources(types: ["looker_look"], first: 10000, after: ${after}) ${PAGE} }`;
  expect(await everyPage(async (after) => (await server.query(listing(after))).resources)).toEqual(
    all,
  );
});

test('users, members and definitions page through too, ties included', async () => {
  const people = range(25).map((i) => `person.${i}`);
  await server.upload('people', [
    observe('club', 'user_group', {}, { members: people, defines: people }),
  ]);
  await server.recordUsage(
    'people',
    people.map((user, i) => ({ user, resource: 'club', at: new Date(), count: 1 + (i % 3) })),
  );
  for (const field of ['users', 'members', 'defines']) {
    expect(await pagesOf('club', field, 'first: 4')).toEqual({
      totalCount: 25,
      count: 25,
      distinct: 25,
    });
    expect(await server.resource('club', `page: ${field}(first: 0) ${PAGE}`)).toEqual({
      page: { totalCount: 25, nodes: [], pageInfo: { hasNextPage: true, endCursor: null } },
    });
  }
});
