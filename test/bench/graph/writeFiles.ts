import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { scratchFolder } from '../../support/scratch';
import { type Graph, isRevised, type Node } from './generateGraph';

export type Files = Awaited<ReturnType<typeof writeFiles>>;

/** The graph for Headwater as JSON Lines, and for the baselines as rows with ids. */
export async function writeFiles({ nodes, usage }: Graph) {
  const folder = scratchFolder();
  const write = async <Item>(
    name: string,
    items: Item[],
    lines: (item: Item, id: number) => string[],
  ) => {
    function* chunks() {
      for (let start = 0; start < items.length; start += 1000) {
        const some = items.slice(start, start + 1000).flatMap((it, i) => lines(it, start + i));
        yield some.map((line) => `${line}\n`).join('');
      }
    }
    await pipeline(chunks(), createWriteStream(join(folder, name)));
    return join(folder, name);
  };
  const uri = (id?: number) => nodes[id]?.uri;
  const properties = ({ type, name, parent, properties }: Node) => ({
    type,
    name,
    parent_container: uri(parent),
    ...properties,
  });
  const edges = ({ type, upstream = [], members = [] }: Node, id: number) => [
    ...upstream.map((from) => [from, id, type === 'column' ? 'field' : 'lineage']),
    ...members.map((from) => [from, id, 'membership']),
  ];
  const observation = (node: Node, changes?: object) => {
    const lineage = node.type === 'column' ? 'upstream_fields' : 'upstream';
    const relationships = { [lineage]: node.upstream?.map(uri), members: node.members?.map(uri) };
    return [
      JSON.stringify({
        uri: node.uri,
        properties: { ...properties(node), ...changes },
        relationships,
      }),
    ];
  };
  return {
    observations: await write('observations.jsonl', nodes, (node) => observation(node)),
    revised: await write('revised.jsonl', nodes, (node, id) =>
      observation(node, isRevised(id) ? { description: `Revised text ${id}.` } : {}),
    ),
    usage: await write('usage.jsonl', usage, ({ user, resource, daysAgo, count }) => {
      const at = new Date(Date.now() - daysAgo * 86_400_000);
      return [JSON.stringify({ user: uri(user), resource: uri(resource), at, count })];
    }),
    resources: await write('resources.tsv', nodes, (node, id) => [
      [
        id,
        node.uri,
        node.type,
        node.name,
        node.parent ?? '\\N',
        JSON.stringify(properties(node)),
      ].join('\t'),
    ]),
    edges: await write('edges.tsv', nodes, (node, id) =>
      edges(node, id).map((it) => it.join('\t')),
    ),
    kuzuNodes: await write('nodes.csv', nodes, ({ uri, name }, id) => [`${id},${uri},${name}`]),
    kuzuLineage: await write('lineage.csv', nodes, (node, id) =>
      edges(node, id).flatMap(([from, to, kind]) => (kind === 'lineage' ? `${from},${to}` : [])),
    ),
  };
}
