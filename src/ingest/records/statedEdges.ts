import { type EdgeKind, RELATIONSHIPS, type RelationshipName } from '../../model/records';
import type { ClaimedEdge } from './Claim';
import type { ParsedObservation } from './recordSchemas';

const LINEAGE_PROPERTIES = [
  'explicit_additional_dependencies',
  'table_dependencies',
  'upstream_fields',
] as const;

type LineageProperty = (typeof LINEAGE_PROPERTIES)[number];

export interface StatedEdges {
  edges: ClaimedEdge[];
  /** One message for each lineage property that makes no edge on this type. */
  misplaced: string[];
}

/** The edges that an observation's lineage properties and relationships state. */
export function statedEdges(
  { uri, properties, relationships = {} }: ParsedObservation,
  fieldLike: boolean,
): StatedEdges {
  const stated: StatedEdges = { edges: [], misplaced: [] };
  const kinds = edgeKindsOn(properties.type, fieldLike);
  for (const property of LINEAGE_PROPERTIES) {
    const kind = kinds[property];
    const upstreams = properties[property] ?? [];
    if (kind) for (const from of upstreams) stated.edges.push({ kind, from, to: uri });
    else if (upstreams.length > 0) stated.misplaced.push(advice(property, properties.type, kinds));
  }
  for (const [name, entries = []] of Object.entries(relationships)) {
    const { kind, end } = RELATIONSHIPS[name as RelationshipName];
    for (const { uri: other, role, clauses } of entries) {
      stated.edges.push({ kind, from: uri, to: uri, [end]: other, role, clauses });
    }
  }
  return stated;
}

type EdgeKinds = Partial<Record<LineageProperty, EdgeKind>>;

function edgeKindsOn(type: string, fieldLike: boolean): EdgeKinds {
  if (type === 'table') return { explicit_additional_dependencies: 'lineage' };
  if (type === 'column') return { explicit_additional_dependencies: 'field' };
  if (fieldLike) return { table_dependencies: 'lineage', upstream_fields: 'field' };
  return { table_dependencies: 'lineage' };
}

function advice(property: LineageProperty, type: string, kinds: EdgeKinds): string {
  const right = Object.keys(kinds).map((name) => `"${name}"`);
  if (property === 'upstream_fields' && type !== 'column') {
    right.push('"relationships.upstream_fields" for the fields that it reads');
  }
  return `"${property}" makes no lineage on the type "${type}". Use ${right.join(', or ')}.`;
}
