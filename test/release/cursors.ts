import { observe, table } from '../support/observe';
import type { TestServer } from '../support/TestServer';
import { SETTLED } from './readAnswers';

/** Stores a second item for the lists that would have only one. Returns the id of its run. */
export async function fillLists(server: TestServer): Promise<string> {
  const users = ['bea', 'cal'];
  const { id } = await server.upload('crew', [
    observe('crew', 'user_group', {}, { members: users.map((uri) => ({ uri })) }),
    table('crewed', 'db.s.orders'),
    ...users.map((uri) => ({ uri })),
  ]);
  const at = '2026-01-02T03:04:05Z';
  await server.recordUsage(
    'crew_log',
    users.map((user) => ({ user, resource: 'crewed', at })),
  );
  return id;
}

/**
 * Takes a cursor after the first item of one list of each kind. Returns, for each, the query that
 * continues from that cursor and its result, which a later version must give too.
 */
export async function readNextPages(server: TestServer, runId: string) {
  const run = `run(id: ${runId})`;
  const orders = 'resource(uri: "db.s.orders")';
  const lists = [
    ['', 'resources', SETTLED, 'nodes { uri }'],
    [
      '',
      'resources',
      `${SETTLED}, orderBy: [{ property: "name", descending: true }]`,
      'nodes { uri }',
    ],
    ['', 'resources', 'search: "orders"', 'nodes { uri }'],
    ['', 'runs', 'source: "db"', 'nodes { id }'],
    [run, 'problems', '', 'nodes { code index }'],
    [run, 'resourceChanges', '', 'nodes { uri }'],
    [run, 'edgeChanges', '', 'nodes { change }'],
    [orders, 'children', '', 'nodes { uri }'],
    [orders, 'downstream', 'depth: -1', 'nodes { uri }'],
    ['resource(uri: "crew")', 'members', '', 'nodes { uri }'],
    ['resource(uri: "crewed")', 'users', 'days: 36500', 'nodes { uri }'],
    ['impact(uris: ["db.s.orders"])', 'affected', '', 'edges { node { uri } }'],
  ];
  const pages = [];
  for (const [owner, field, args, selection] of lists) {
    const queryOf = (page: string, fields: string) => {
      const list = `list: ${field}(${args} ${page}) { ${fields} }`;
      return owner ? `{ owner: ${owner} { ${list} } }` : `{ ${list} }`;
    };
    const first = await server.query(queryOf('first: 1', 'pageInfo { hasNextPage endCursor }'));
    const { hasNextPage, endCursor } = (first.owner ?? first).list.pageInfo;
    expect({ field, hasNextPage }).toEqual({ field, hasNextPage: true });
    const query = queryOf(`first: 3, after: "${endCursor}"`, selection);
    pages.push({ query, result: await server.query(query) });
  }
  return pages;
}
