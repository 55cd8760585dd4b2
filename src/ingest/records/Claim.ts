import { hash } from 'node:crypto';
import { stringify } from 'safe-stable-stringify';
import {
  type EdgeKind,
  type Properties,
  SQL_CLAUSES,
  type SqlClause,
  strongestOf,
  type Transformation,
} from '../../model/records';
import { compareText } from '../../util/lists';

/** A valid observation in canonical form: equal content gives an equal hash. */
export interface Claim {
  uri: string;
  /** The properties, as JSON. */
  body: string;
  hash: string;
  /** Of the text that it was read from, if that may be recognised next time. */
  fingerprint?: string;
  parent?: string;
  edges: ClaimedEdge[];
  hints: ContainerHint[];
}

export interface ClaimedEdge {
  kind: EdgeKind;
  from: string;
  to: string;
  /** The first role that is stated, and the others, sorted. */
  role?: string;
  otherRoles?: string[];
  clauses?: SqlClause[];
  transformation?: Transformation;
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
  for (const { kind, from, to, role, otherRoles, clauses, transformation } of edges) {
    content += `\n${kind}\t${from === uri ? '' : from}\t${to === uri ? '' : to}`;
    // Each part is added only where it is stated, so that stored hashes stay good.
    if (role !== undefined || clauses) content += `\t${JSON.stringify([role, clauses])}`;
    if (otherRoles) content += `\t${JSON.stringify(otherRoles)}`;
    if (transformation) content += `\t${transformation}`;
  }
  const parent = properties.parent_container as string | undefined;
  return {
    uri,
    body,
    hash: hash('sha256', content).slice(0, 32),
    fingerprint: undefined,
    parent,
    edges,
    hints,
  };
}

/** Sorted. An edge that is stated several times keeps all its roles and clauses. */
function distinctEdges(stated: ClaimedEdge[]): ClaimedEdge[] {
  const sorted = stated.toSorted(byEnds);
  const edges: ClaimedEdge[] = [];
  for (let start = 0, end = 1; start < sorted.length; start = end++) {
    while (end < sorted.length && byEnds(sorted[start], sorted[end]) === 0) end++;
    edges.push(joinEdges(sorted.slice(start, end)));
  }
  return edges;
}

function joinEdges(alike: ClaimedEdge[]): ClaimedEdge {
  const [{ kind, from, to }] = alike;
  if (alike.length === 1 && !alike[0].clauses) return alike[0];
  const [role, ...otherRoles] = new Set(alike.flatMap((it) => it.role ?? []));
  const clauses = alike.flatMap((it) => it.clauses ?? []);
  return {
    kind,
    from,
    to,
    role,
    otherRoles: otherRoles.length > 0 ? otherRoles.sort() : undefined,
    clauses: clauses.length > 0 ? SQL_CLAUSES.filter((it) => clauses.includes(it)) : undefined,
    transformation: strongestOf(alike.map((it) => it.transformation)),
  };
}

function byEnds(a: ClaimedEdge, b: ClaimedEdge): number {
  return compareText(a.kind, b.kind) || compareText(a.from, b.from) || compareText(a.to, b.to);
}
