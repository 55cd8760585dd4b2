import { hash } from 'node:crypto';
import { stringify } from 'safe-stable-stringify';
import { type EdgeKind, type Properties, SQL_CLAUSES, type SqlClause } from '../../model/records';
import { compareText } from '../../util/lists';

/** A valid observation in canonical form: equal content gives an equal hash. */
export interface Claim {
  uri: string;
  /** The properties, as JSON. */
  body: string;
  hash: string;
  edges: ClaimedEdge[];
  hints: ContainerHint[];
}

export interface ClaimedEdge {
  kind: EdgeKind;
  from: string;
  to: string;
  role?: string;
  clauses?: SqlClause[];
}

export interface ContainerHint {
  uri: string;
  type?: string;
  name?: string;
  parent?: string;
}

export function toClaim(
  uri: string,
  properties: Properties,
  statedEdges: ClaimedEdge[] = [],
  hints: ContainerHint[] = [],
): Claim {
  const body = stringify(properties)!;
  const edges = distinctEdges(statedEdges);
  let content = body;
  for (const { kind, from, to, role, clauses } of edges) {
    content += `\n${kind}\t${from === uri ? '' : from}\t${to === uri ? '' : to}`;
    if (role !== undefined || clauses) content += `\t${JSON.stringify([role, clauses])}`;
  }
  return { uri, body, hash: hash('sha256', content).slice(0, 32), edges, hints };
}

/** Sorted. An edge stated twice keeps its first role and the clauses of both. */
function distinctEdges(stated: ClaimedEdge[]): ClaimedEdge[] {
  const edges: ClaimedEdge[] = [];
  for (const { kind, from, to, role, clauses } of stated.toSorted(byEnds)) {
    const edge = { kind, from, to, role, clauses };
    const earlier = edges.length > 0 && byEnds(edges.at(-1)!, edge) === 0 ? edges.pop() : undefined;
    edge.role = earlier?.role ?? role;
    const all = [...(earlier?.clauses ?? []), ...(clauses ?? [])];
    edge.clauses = all.length > 0 ? SQL_CLAUSES.filter((it) => all.includes(it)) : undefined;
    edges.push(edge);
  }
  return edges;
}

function byEnds(a: ClaimedEdge, b: ClaimedEdge): number {
  return compareText(a.kind, b.kind) || compareText(a.from, b.from) || compareText(a.to, b.to);
}
