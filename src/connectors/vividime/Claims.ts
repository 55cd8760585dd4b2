import type { Observation, SqlClause } from '../../model/records';
import type { Resource } from './Graph';
import type { Uris } from './Uris';

export interface Claim {
  uri: string;
  properties: Observation['properties'];
  upstream: Set<string>;
  /** By URI, with the clauses where they are known. */
  fields: Map<string, SqlClause[]>;
}

/** The observations of one scope, gathered from rows that come in any order. */
export class Claims {
  private readonly byUri = new Map<string, Claim>();

  constructor(readonly uris: Uris) {}

  /** The first properties given for a URI stand. */
  add(uri: string, properties: Claim['properties']): Claim {
    const claim = this.byUri.get(uri) ?? {
      uri,
      properties,
      upstream: new Set(),
      fields: new Map(),
    };
    this.byUri.set(uri, claim);
    return claim;
  }

  of(resource: Resource): Claim {
    const { type, row } = resource;
    return this.add(this.uris.of(resource), { type, name: row.name || row.id });
  }

  /** The fields that a claim reaches through field-level edges. */
  fieldsAbove(claim: Claim): Set<string> {
    const found = new Set(claim.fields.keys());
    for (const uri of found)
      for (const next of this.byUri.get(uri)?.fields.keys() ?? []) found.add(next);
    return found;
  }

  /** Edges are sorted, so that the order of the rows makes no difference. */
  toObservations(scope: string): Observation[] {
    return [...this.byUri.values()].map(({ uri, properties, upstream, fields }) => ({
      uri,
      scope,
      properties,
      relationships: {
        upstream: [...upstream].sort(),
        upstream_fields: [...fields.keys()].sort().map((field) => {
          const clauses = fields.get(field)!;
          return clauses.length > 0 ? { uri: field, clauses } : field;
        }),
      },
    }));
  }
}
