import { column, table } from '../support/observe';
import { useServer } from '../support/TestServer';
import { times } from '../support/times';

const server = useServer();

async function picture(uri: string, maxNodes: number) {
  const { lineageGraph } = await server.query(`{
    lineageGraph(uri: "${uri}", fields: true, maxNodes: ${maxNodes}) {
      truncated nodes { uri } links { upstream downstream }
    }
  }`);
  return { ...lineageGraph, nodes: lineageGraph.nodes.map((it) => it.uri) };
}

test("a wide view's picture shares its nodes between columns and their sources", async () => {
  const copies = times(700, (n) => column('wide', `c${n}`, `source.column.c${n}`));
  await server.upload('wide', [table('wide'), ...copies]);
  const { nodes, links, truncated } = await picture('wide', 501);
  expect([nodes[0], nodes.length, links.length, truncated]).toEqual(['wide', 501, 250, true]);
  expect((await picture('wide', 1_401)).truncated).toBe(false);
});

test('columns with lineage come before those without, which fill the room that is left', async () => {
  const constants = times(50, (n) => column('sparse', `a${n}`));
  await server.upload('sparse', [table('sparse'), ...constants, column('sparse', 'z', 'source.z')]);
  const { nodes, links, truncated } = await picture('sparse', 10);
  expect([nodes.length, truncated]).toEqual([10, true]);
  expect(links).toEqual([{ upstream: 'source.z', downstream: 'sparse.column.z' }]);
});
