import type { Observation, RelationshipName, SqlClause } from '../../model/records';
import { uriFault } from '../../model/uri';

interface Draft {
  properties: Observation['properties'];
  edges: Map<RelationshipName, Map<string, SqlClause[]>>;
}

const NO_CLAUSES: SqlClause[] = [];

/** Gathers what a job's runs say into one observation for each URI. */
export class Claims {
  private readonly drafts = new Map<string, Draft>();
  edgeCount = 0;

  /** The first to describe a URI stands. */
  describe(uri: string, properties: Observation['properties']): void {
    if (!this.drafts.has(uri)) this.drafts.set(uri, { properties, edges: new Map() });
  }

  has(uri: string): boolean {
    return this.drafts.has(uri);
  }

  /** A URI that is too long is left out here, or it would cost `uri` all its other edges. */
  link(uri: string, name: RelationshipName, other: string, clause?: SqlClause): void {
    const edges = this.drafts.get(uri)?.edges;
    if (!edges || other === uri || uriFault(other)) return;
    const ends = edges.get(name) ?? new Map<string, SqlClause[]>();
    if (!ends.has(other)) this.edgeCount++;
    const clauses = ends.get(other) ?? NO_CLAUSES;
    const isNew = clause && !clauses.includes(clause);
    edges.set(name, ends.set(other, isNew ? [...clauses, clause] : clauses));
  }

  /** Edges are sorted, so that a run which changes nothing makes the same observations. */
  observations(): Observation[] {
    return [...this.drafts].map(([uri, { properties, edges }]) => {
      const relationships: Observation['relationships'] = {};
      for (const [name, ends] of edges) {
        relationships[name] = [...ends.keys()].sort().map((other) => {
          const clauses = [...(ends.get(other) ?? [])].sort();
          return clauses.length > 0 ? { uri: other, clauses } : other;
        });
      }
      return { uri, properties, relationships };
    });
  }
}
