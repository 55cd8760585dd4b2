import { hash } from 'node:crypto';
import { stringify } from 'safe-stable-stringify';
import type { EdgeKind, Properties, SqlClause } from '../../model/records';
import { SQL_CLAUSES } from '../../model/records';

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
  const content = body + edges.map((it) => `\n${keyOf(it)}\t${it.role}\t${it.clauses}`).join('');
  return { uri, body, hash: hash('sha256', content).slice(0, 32), edges, hints };
}

/** Sorted. An edge stated twice keeps its first role and the clauses of both. */
function distinctEdges(stated: ClaimedEdge[]): ClaimedEdge[] {
  const edges = new Map<string, ClaimedEdge>();
  for (const edge of stated) {
    const key = keyOf(edge);
    const earlier = edges.get(key);
    const clauses = SQL_CLAUSES.filter(
      (clause) => edge.clauses?.includes(clause) || earlier?.clauses?.includes(clause),
    );
    edges.set(key, { ...edge, role: earlier?.role ?? edge.role, clauses });
  }
  return [...edges.keys()].sort().map((key) => edges.get(key)!);
}

function keyOf({ kind, from, to }: ClaimedEdge): string {
  return `${kind}\t${from}\t${to}`;
}
