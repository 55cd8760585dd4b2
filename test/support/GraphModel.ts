const byText = (a: string, b: string) => (a < b ? -1 : a > b ? 1 : 0);
const distinct = (items: string[]) => [...new Set(items)].sort(byText);

const ENDS = {
  upstream: ['lineage', 'from'],
  upstream_fields: ['field', 'from'],
  definers: ['definition', 'from'],
  defines: ['definition', 'to'],
  members: ['membership', 'from'],
  groups: ['membership', 'to'],
};

/**
 * The rules of merging and removal, written as plainly as possible, to hold the server against.
 * It takes valid observations with lower-case URIs that state their edges in `relationships`.
 */
export class GraphModel {
  private claims = [];
  private usage = [];
  private readonly priorities = new Map<string, number>();

  configure(source: string, priority: number) {
    this.priorities.set(source, priority);
  }

  /** A snapshot is taken as forced. */
  upload(source: string, observations, { snapshot = false, scopes = undefined } = {}) {
    const sent = observations.map((it) => ({ ...it, source, scope: it.scope ?? '' }));
    const covered = snapshot ? (scopes ?? ['', ...sent.map((it) => it.scope)]) : [];
    this.claims = this.claims.filter((it) => it.source !== source || !covered.includes(it.scope));
    for (const claim of sent) {
      const differs = (it) => ['source', 'scope', 'uri'].some((key) => it[key] !== claim[key]);
      this.claims = [...this.claims.filter(differs), claim];
    }
  }

  /** Users are given as URIs. */
  recordUsage(source: string, records) {
    for (const record of records.map((it) => ({ ...it, source }))) {
      const differs = (it) => ['source', 'user', 'resource', 'at'].some((k) => it[k] !== record[k]);
      this.usage = [...this.usage.filter(differs), record];
    }
  }

  deleteSource(source: string) {
    this.claims = this.claims.filter((it) => it.source !== source);
    this.usage = this.usage.filter((it) => it.source !== source);
    this.priorities.delete(source);
  }

  /** In the shape that `readGraph` gives. */
  graph(uris: string[]) {
    const priority = ({ source }) => this.priorities.get(source) ?? 0;
    const claims = this.claims.toSorted(
      (a, b) => priority(b) - priority(a) || byText(a.source, b.source) || byText(a.scope, b.scope),
    );
    const edges = claims.flatMap(edgesOf);
    return Object.fromEntries(uris.map((uri) => [uri, this.describe(uri, claims, edges)]));
  }

  private describe(uri: string, claims, edges) {
    const own = claims.filter((it) => it.uri === uri);
    const uses = this.usage.filter((it) => it.user === uri);
    const usedBy = this.usage.filter((it) => it.resource === uri);
    const isReferredTo =
      usedBy.length > 0 ||
      edges.some((edge) => edge.from === uri || edge.to === uri) ||
      claims.some((it) => it.properties.parent_container === uri);
    if (own.length === 0 && uses.length === 0 && !isReferredTo) return null;

    const strongest = (name) => own.map((it) => it.properties[name]).find((it) => it != null);
    const metas = own.flatMap((it) => it.properties.meta ?? []).reverse();
    const into = (kind) => edges.filter((edge) => edge.kind === kind && edge.to === uri);
    const froms = (kind) => distinct(into(kind).map((edge) => edge.from));
    return {
      type: strongest('type') ?? (uses.length > 0 ? 'user' : 'unknown'),
      name: strongest('name') ?? uri,
      observed: own.length > 0 || uses.length > 0,
      description: strongest('description') ?? null,
      tags: distinct(own.flatMap((it) => it.properties.tags ?? [])),
      meta: metas.length > 0 ? Object.assign({}, ...metas) : null,
      parent: strongest('parent_container') ?? null,
      sources: distinct((own.length > 0 ? own : uses).map((it) => it.source)),
      upstream: reach(uri, edges, 'lineage', 'to', 'from'),
      downstream: reach(uri, edges, 'lineage', 'from', 'to'),
      upstreamFields: reach(uri, edges, 'field', 'to', 'from'),
      definers: froms('definition'),
      members: Object.fromEntries(
        froms('membership').map((member) => [member, roleOf(member, into('membership'))]),
      ),
      users: Object.fromEntries(
        usedBy.map(({ user }) => [
          user,
          usedBy.filter((it) => it.user === user).reduce((sum, it) => sum + it.count, 0),
        ]),
      ),
    };
  }
}

function edgesOf({ uri, source, scope, relationships = {} }) {
  return Object.entries(ENDS).flatMap(([name, [kind, end]]) =>
    (relationships[name] ?? []).map((entry) => {
      const edge = { kind, from: uri, to: uri, [end]: entry.uri ?? entry };
      return { ...edge, source, scope, role: entry.role };
    }),
  );
}

/** From the strongest scope that gives one. Within a scope, the first by name. */
function roleOf(member: string, edges) {
  const given = edges.filter((edge) => edge.from === member && edge.role);
  const tied = given.filter((it) => it.source === given[0].source && it.scope === given[0].scope);
  return distinct(tied.map((edge) => edge.role))[0] ?? null;
}

/** Each URI reached, with its least depth. */
function reach(start: string, edges, kind: string, near: string, far: string) {
  const depths = {};
  for (let depth = 1, frontier = [start]; frontier.length > 0; depth++) {
    frontier = edges
      .filter((it) => it.kind === kind && frontier.includes(it[near]) && !(it[far] in depths))
      .map((edge) => edge[far]);
    for (const uri of frontier) depths[uri] = depth;
  }
  return depths;
}
