import type { Node } from './generateGraph';
import type { PlainSearch } from './PlainSearch';
import { type Ranked, Ranking } from './Ranking';

type Impact = ReturnType<PlainSearch['impact']>;

const KINDS = { table: 'table', column: 'column', looker_dashboard: 'dashboard' };

export function impactAnswer(nodes: Node[], impact: Impact) {
  function* inOrder(): Generator<Ranked> {
    for (const [extent, depths] of Object.entries(impact)) {
      for (const [id, depth] of depths) yield [nodes[id].uri, `${extent} at ${depth}`];
    }
  }
  const ids = idsOf(impact);
  return { counts: countBy(ids, (id) => nodes[id].type), list: new Ranking(ids.length, inOrder()) };
}

/** For the table's column that reaches most. */
export function columnImpactAnswer(nodes: Node[], table: number, search: PlainSearch) {
  const [{ column }] = search
    .children(table)
    .map((id) => ({ column: id, reach: idsOf(search.impact(id)).length }))
    .sort((a, b) => b.reach - a.reach);
  return { uri: nodes[column].uri, ...impactAnswer(nodes, search.impact(column)) };
}

/** The table's own columns do not count, and no column is listed. Dashboards first, then by use. */
export function itemsAnswer(
  nodes: Node[],
  table: number,
  impact: Impact,
  uses: (id: number) => number,
) {
  const ids = idsOf(impact).filter((id) => nodes[id].parent !== table);
  const ofType = (type: string) =>
    ids
      .filter((id) => nodes[id].type === type)
      .sort((a, b) => uses(b) - uses(a))
      .map((id): Ranked => [nodes[id].uri, `${type} used ${uses(id)}`]);
  const items = ofType('looker_dashboard').concat(ofType('table'));
  return {
    counts: countBy(ids, (id) => KINDS[nodes[id].type]),
    list: new Ranking(items.length, items),
  };
}

function idsOf({ WHOLE, PARTIAL, POSSIBLE }: Impact) {
  return [...WHOLE.keys(), ...PARTIAL.keys(), ...POSSIBLE.keys()];
}

function countBy(ids: number[], valueOf: (id: number) => string) {
  const counts: Record<string, number> = {};
  for (const value of ids.map(valueOf)) counts[value] = (counts[value] ?? 0) + 1;
  return counts;
}
