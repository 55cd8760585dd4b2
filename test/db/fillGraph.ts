import { column, observe, table } from '../support/observe';
import { readGraph } from '../support/readGraph';
import type { TestServer } from '../support/TestServer';

const AWKWARD = 'tab\t "quote" \\N \\ {a,b} NULL é 日本 😀 \u2028 line\r\nbreak';
const URIS = ['raw', 'orders', 'orders.column.id', 'report', 'gone', 'team', 'ann', 'awkward'];

/** Stores some of everything, and returns a moment whose graph differs from the last. */
export async function fillGraph(server: TestServer): Promise<string> {
  await server.query(`mutation {
    registerResourceType(type: "campaign", description: "Ads") { type }
    setAlias(from: "pg.default", to: "pg.main") { from }
    configureSource(name: "warehouse", priority: 3, retireAfterDays: 1234.5678901) { name }
  }`);
  const kept = [
    table('raw'),
    column('orders', 'id', 'raw.column.id'),
    observe('team', 'user_group', {}, { members: [{ uri: 'ann', role: 'Admin' }] }),
    observe('awkward', 'campaign', {
      name: AWKWARD,
      description: 'long '.repeat(20_000),
      tags: [AWKWARD, 'NULL'],
      meta: { nothing: null, tiny: 1e-7, [AWKWARD]: [] },
    }),
  ];
  const first = [...kept, table('orders', 'raw', 'gone'), table('gone'), table('report', 'gone')];
  const { finishedAt } = await server.upload('warehouse', first);
  const second = [...kept, table('orders', 'raw'), table('report', 'orders'), { uri: 'invalid' }];
  await server.upload('warehouse', second, { snapshot: true });
  await server.recordUsage('log', [
    { user: 'ann', resource: 'report', at: '2026-01-02T03:04:05.678Z', count: 7 },
  ]);
  return finishedAt;
}

/** What a server answers of that, now and at the moment. */
export async function readEverything(server: TestServer, moment: string) {
  const rest = await server.query(`{
    aliases { from to }
    resourceTypes { type description }
    sources { name priority retireAfterDays }
    resources { nodes { uri properties } }
    found: resources(search: "ordrs") { nodes { uri } }
    runs { nodes {
      id status startedAt finishedAt created updated removed
      problems { nodes { code message } } resourceChanges { nodes { change uri } }
    } }
  }`);
  const [now, then] = [await readGraph(server, URIS), await readGraph(server, URIS, moment)];
  return { ...rest, now, then };
}
