import { type Graph, isRevised, type Node } from './generateGraph';
import { columnImpactAnswer, impactAnswer, itemsAnswer } from './impactAnswers';
import { PlainSearch } from './PlainSearch';
import { Ranking } from './Ranking';

/** What each read must answer. It holds little more than the pages that are asked for. */
export function findAnswers(graph: Graph) {
  const { nodes, tables, usage } = graph;
  const search = new PlainSearch(nodes);
  const uri = (id: number) => nodes[id].uri;
  const byUri = (a: number, b: number) => (uri(a) < uri(b) ? -1 : 1);
  const listing = (ids: number[]) => ({ total: ids.length, uris: ids.slice(0, 100).map(uri) });
  const listed = tables.toSorted(byUri);
  const firstTableIds = listed.slice(0, 100);

  const fanOut = (id: number) => search.readers(id).length;
  const hub = tables.reduce((best, id) => (fanOut(id) > fanOut(best) ? id : best));
  const reach = search.downstream(hub);
  const impact = search.impact(hub);

  const recentUses = new Map<number, number>();
  for (const { resource, count } of usage.filter((it) => it.daysAgo < 30)) {
    recentUses.set(resource, (recentUses.get(resource) ?? 0) + count);
  }
  const uses = (id: number) => recentUses.get(id) ?? 0;

  const last = nodes[tables.at(-1)];
  const twoHops = last.upstream.flatMap((id) => [id, ...(nodes[id].upstream ?? [])]);
  const skipped = Math.floor(listed.length * 0.9);

  return {
    summary: describe(graph, reach.size),
    records: {
      observations: nodes.length,
      revised: nodes.filter((_, id) => isRevised(id)).length,
      usage: usage.length,
    },
    hub: {
      id: hub,
      uri: uri(hub),
      isOnCycle: reach.has(hub),
      greatestDepth: [...reach.values()].at(-1),
      downstream: new Ranking(
        reach.size,
        [...reach].map(([id, depth]) => [uri(id), depth]),
      ),
    },
    hasUpstream: listing([...reach.keys()].sort(byUri)),
    impact: impactAnswer(nodes, impact),
    impactItems: itemsAnswer(nodes, hub, impact, uses),
    columnImpact: columnImpactAnswer(nodes, hub, search),
    firstTableIds,
    dashboard: firstTableIds.map((id) => [
      uri(nodes[id].parent),
      nodes[id].upstream?.length ?? 0,
      Math.min(100, fanOut(id)),
      usage.filter((it) => it.resource === id).length,
    ]),
    counts: firstTableIds.map((id) => search.downstream(id).size),
    eql: listing(matchNestedEql(graph, listed)),
    mostUsed: listed
      .toSorted((a, b) => uses(b) - uses(a))
      .slice(0, 20)
      .map(uri),
    misspelt: nodes[listed[7]],
    broadSearch: { snowflake: matchWord(graph, 'snowflake'), column: matchWord(graph, 'column') },
    smallWalk: { uri: last.uri, total: new Set(twoHops).size },
    deepPage: { skipped, uri: uri(listed[skipped]) },
  };
}

function matchNestedEql({ nodes, usage }: Graph, tables: number[]) {
  const opened = usage.filter(
    (it) => it.daysAgo < 7 && nodes[it.resource].type === 'looker_dashboard',
  );
  const feeding = new Set(opened.flatMap((it) => nodes[it.resource].upstream));
  for (const id of feeding) for (const from of nodes[id].upstream ?? []) feeding.add(from);
  const isRefund = (id: number) => nodes[id].name.startsWith('refund_');
  return tables.filter((id) => feeding.has(id) && nodes[id].upstream?.some(isRefund));
}

/** For a word that only URIs hold. Columns then come last, and shorter names first. */
function matchWord({ nodes }: Graph, word: string) {
  const hits = nodes.filter((it) => it.uri.includes(word));
  const rank = ({ type, name }: Node) => (type === 'column' ? 1_000 : 0) + name.length;
  const worst = Int32Array.from(hits, rank).sort()[19];
  const best = hits
    .filter((it) => rank(it) <= worst)
    .sort((a, b) => rank(a) - rank(b) || (a.uri < b.uri ? -1 : 1));
  return { total: hits.length, uris: best.slice(0, 20).map((it) => it.uri) };
}

function describe({ nodes, usage }: Graph, reached: number) {
  const edges = (ofColumns: boolean) =>
    nodes.reduce(
      (sum, it) => sum + ((it.type === 'column') === ofColumns ? (it.upstream?.length ?? 0) : 0),
      0,
    );
  const [resources, lineage, fields, uses, reach] = [
    nodes.length,
    edges(false),
    edges(true),
    usage.length,
    reached,
  ].map((it) => it.toLocaleString('en'));
  return `${resources} resources, ${lineage} resource-level edges, ${fields} column edges and ${uses} usage records. The hub reaches ${reach} resources.`;
}
