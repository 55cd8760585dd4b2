import { column, observe, table } from '../support/observe';
import { useServer } from '../support/TestServer';

const daysAgo = (days: number) => new Date(Date.now() - days * 86_400_000).toISOString();
const uris = (nodes) => nodes.map((it) => it.uri);

describe.each(['true', 'false'])('lineage, with the index set to %s', (index) => {
  const server = useServer({ env: { HEADWATER_ADJACENCY_INDEX: index } });
  const depths = async (uri: string, walk: string) => {
    const { list } = await server.resource(uri, `list: ${walk} { edges { depth node { uri } } }`);
    return list.edges.map((it) => `${it.node.uri}:${it.depth}`).join(' ');
  };
  const picture = async (args: string) => {
    const { lineageGraph: it } = await server.query(
      `{ lineageGraph(${args}) { nodes { uri } links { upstream downstream } truncated } }`,
    );
    return (
      it && [
        uris(it.nodes).join(),
        it.links.map((l) => `${l.upstream}>${l.downstream}`).join(),
        it.truncated,
      ]
    );
  };

  beforeAll(() =>
    server.upload('s', [
      table('a', 'ghost'),
      observe('b', 'job', {}, { upstream: ['a'] }),
      table('c', 'b'),
      table('d', 'c', 'a'),
      table('e', 'c'),
      table('x', 'z'),
      table('y', 'x'),
      table('z', 'y', 'z'),
      column('a', 'k'),
      column('c', 'k', 'a.column.k'),
    ]),
  );

  test('a resource appears once, at its least depth', async () => {
    expect(await depths('a', 'downstream')).toBe('b:1 d:1');
    expect(await depths('a', 'downstream(depth: 2)')).toBe('b:1 d:1 c:2');
    expect(await depths('a', 'downstream(depth: -1)')).toBe('b:1 d:1 c:2 e:3');
    expect(await depths('a', 'downstream(depth: 0)')).toBe('');
  });

  test("a resource on a cycle reaches itself at the cycle's length", async () => {
    expect(await depths('x', 'downstream(depth: -1)')).toBe('y:1 z:2 x:3');
    expect(await depths('z', 'upstream(depth: -1)')).toBe('y:1 z:1 x:2');
    const { downstream } = await server.resource(
      'x',
      'downstream(depth: -1) { edges { path { uri } } }',
    );
    expect(downstream.edges.map((it) => uris(it.path).join(''))).toEqual(['xy', 'xyz', 'xyzx']);
  });

  test('the walk passes through what a filter leaves out', async () => {
    expect(await depths('a', 'downstream(depth: -1, types: ["table"])')).toBe('d:1 c:2 e:3');
  });

  test('resource-level and field-level edges stay apart', async () => {
    expect(await depths('a.column.k', 'downstreamFields')).toBe('c.column.k:1');
    expect(await depths('a.column.k', 'downstream')).toBe('');
    expect(await depths('c', 'upstreamFields')).toBe('');
  });

  test('a path has both ends, and its first and last hops', async () => {
    const { upstream } = await server.resource(
      'e',
      'upstream(depth: 3) { edges { path { uri } firstHop { uri } lastHop { uri } } }',
    );
    expect(
      upstream.edges.map((it) => [uris(it.path).join(''), it.firstHop?.uri, it.lastHop?.uri]),
    ).toEqual([
      ['ec', undefined, undefined],
      ['ecb', 'c', 'c'],
      ['ecba', 'c', 'b'],
    ]);
  });

  test('walks show placeholders, and listings do not', async () => {
    const { upstream } = await server.resource('a', 'upstream { nodes { name type observed } }');
    expect(upstream.nodes).toEqual([{ name: 'ghost', type: 'unknown', observed: false }]);
    const { resources } = await server.query(
      '{ resources(types: ["job", "unknown"]) { nodes { uri } } }',
    );
    expect(uris(resources.nodes)).toEqual(['b']);
  });

  test('a picture has the nearest nodes and every link among them', async () => {
    expect(await picture('uri: "c"')).toEqual(['c,b,d,e,a', 'a>b,a>d,b>c,c>d,c>e', false]);
    expect(await picture('uri: "c", maxNodes: 2')).toEqual(['c,b', 'b>c', true]);
    expect(await picture('uri: "c", fields: true')).toEqual([
      'c,c.column.k,a.column.k',
      'a.column.k>c.column.k',
      false,
    ]);
    expect(await picture('uri: "none"')).toBeNull();
  });

  test.each([
    ['depth: -2', 'BAD_USER_INPUT'],
    ['first: -1', 'BAD_USER_INPUT'],
    ['first: 10001', 'PAGE_TOO_LARGE'],
    ['after: "nonsense"', 'INVALID_CURSOR'],
  ])('%s is refused', async (args, code) => {
    const query = `{ resource(uri: "a") { upstream(${args}) { totalCount } } }`;
    expect(await server.refusal(query)).toMatchObject({ code });
  });
});

describe('the other relationships', () => {
  const server = useServer();
  const inside = (uri: string, parent_container: string, type = 'table') =>
    observe(uri, type, { parent_container });

  test('containment goes to any depth, and its cycles end', async () => {
    await server.upload('s', [
      inside('sch', 'db', 'database_schema'),
      inside('t', 'sch'),
      column('t', 'c'),
      inside('p', 'q'),
      inside('q', 'p'),
    ]);
    expect(await server.uris('db', 'children(depth: 2)')).toEqual(['sch', 't']);
    expect(await server.uris('db', 'children(depth: -1, types: ["column"])')).toEqual([
      't.column.c',
    ]);
    expect(await server.uris('p', 'children(depth: -1)')).toEqual(['p', 'q']);
    const chainOf = async (uri) =>
      uris((await server.resource(uri, 'containerChain { uri }')).containerChain);
    expect(await chainOf('t.column.c')).toEqual(['t', 'sch', 'db']);
    expect(await chainOf('p')).toEqual(['q', 'p']);
  });

  test("definers come by their source's priority, then by URI", async () => {
    const definer = (uri: string) => observe(uri, 'dbt_model', {}, { defines: ['defined'] });
    await server.upload('low', [definer('m2'), definer('m1')]);
    await server.upload('high', [definer('m3')], { settings: { priority: 1 } });
    const found = await server.resource('defined', 'definer { uri } definers { uri }');
    expect([found.definer.uri, uris(found.definers)]).toEqual(['m3', ['m3', 'm1', 'm2']]);
    expect(await server.uris('m1', 'defines')).toEqual(['defined']);
  });

  test('usage adds up over times and sources, and a replay replaces', async () => {
    const [old, recent] = [daysAgo(40), daysAgo(1)];
    const use = (user: string, at: string, count?: number) => ({
      user,
      resource: 'board',
      at,
      count,
    });
    await server.recordUsage('bi', [use('Analyst@example.com', old, 5), use('svc', recent, 9)]);
    const run = await server.recordUsage('bi', [
      use('svc', recent, 3),
      use('Analyst@example.com', recent),
      use('svc', old, 0),
    ]);
    expect(run).toMatchObject({ created: 1, updated: 1, invalid: 1 });
    await server.recordUsage('logs', [use('user_account.analyst_at_example.com', recent)]);

    const edges = '{ edges { count firstUsedAt lastUsedAt node { name type } } }';
    const analyst = { name: 'Analyst@example.com', type: 'user' };
    const { all, month } = await server.resource(
      'board',
      `all: users ${edges} month: users(days: 30) ${edges}`,
    );
    expect(all.edges).toMatchObject([
      { count: 7, firstUsedAt: old, lastUsedAt: recent, node: analyst },
      { count: 3 },
    ]);
    expect(month.edges).toMatchObject([
      { count: 3, node: { name: 'svc' } },
      { count: 2, firstUsedAt: recent },
    ]);
    expect(await server.uris('svc', 'uses(days: 2)')).toEqual(['board']);
  });

  test('through nested groups, the role is the one on the containing group', async () => {
    const group = (uri: string, ...members) => observe(uri, 'user_group', {}, { members });
    await server.upload('access', [
      group('space', { uri: 'team', role: 'Admin' }, { uri: 'u1', role: 'Viewer' }),
      group('team', { uri: 'u1', role: 'Lead' }, 'u2'),
    ]);
    const roles = async (uri: string, walk: string) => {
      const { list } = await server.resource(
        uri,
        `list: ${walk} { edges { depth role node { uri } } }`,
      );
      return list.edges.map((it) => `${it.node.uri}:${it.depth}:${it.role}`).join(' ');
    };
    expect(await roles('space', 'members(depth: -1)')).toBe('team:1:Admin u1:1:Viewer u2:2:Admin');
    expect(await roles('space', 'members(depth: -1, role: "Admin")')).toBe(
      'team:1:Admin u1:2:Admin u2:2:Admin',
    );
    expect(await roles('u2', 'groups(depth: -1)')).toBe('team:1:null space:2:Admin');
    expect(await roles('u1', 'groups(depth: -1, role: "Admin")')).toBe('space:2:Admin');
    expect(await roles('u1', 'groups(role: "Admin")')).toBe('');
  });
});
