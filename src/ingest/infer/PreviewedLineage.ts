import type { Queryable } from '../../db/Database';
import { groupBy } from '../../util/lists';
import type { Inference } from './inferClaims';
import { findReaders, findViewsUpstream, keyOf, type ReadingView, type ViewKey } from './View';

/**
 * Which view reads which table, as the real run would have stored it by now: the stored edges, with
 * those of each view that a dry run has solved in their place. The preview needs them to form the
 * same rounds. Views on a cycle that only the dry run closes would otherwise be solved apart, and
 * queue each other for ever.
 */
export class PreviewedLineage {
  /** By URI and then by key. */
  private readonly solved = new Map<string, Map<string, ReadingView>>();
  private readonly solvedReaders = new Map<string, Map<string, ViewKey>>();
  /** By URI, as far as they have been needed. */
  private readonly stored = new Map<string, ReadingView[]>();

  constructor(
    private readonly db: Queryable,
    private readonly retired: Set<string>,
  ) {}

  record(key: ViewKey, { claims }: Inference): void {
    const edges = claims[0]?.edges ?? [];
    const reads = edges.filter(({ kind }) => kind === 'lineage').map(({ from }) => from);
    const id = keyOf(key);
    put(this.solved, key.uri, id, { ...key, reads, isSetAside: false });
    if (claims.length === 0) return;
    for (const uri of [key.uri, ...reads]) put(this.solvedReaders, uri, id, key);
  }

  /** Does for the preview what `findReaders` does for the stored graph. */
  async readers(uris: string[]): Promise<ViewKey[]> {
    const stored = await findReaders(this.db, uris);
    return [
      ...stored.filter((it) => this.isAsStored(it)),
      ...uris.flatMap((uri) => [...(this.solvedReaders.get(uri)?.values() ?? [])]),
    ];
  }

  /** Does for the preview what `findViewsBetween` does for the stored graph. */
  async viewsBetween(uris: string[], reads: string[]): Promise<ViewKey[]> {
    await this.load(uris);
    const readings = [...(await this.upstream(reads))].flatMap((to) =>
      this.tablesReadBy(to).map((from) => ({ from, to })),
    );
    const readingsOf = groupBy(readings, ({ from }) => from);
    const between = reachable(uris, (uri) => readingsOf.get(uri)?.map(({ to }) => to) ?? []);
    return [...between].flatMap((uri) => this.viewsAt(uri)).filter((it) => !it.isSetAside);
  }

  private async upstream(uris: string[]): Promise<Set<string>> {
    for (;;) {
      const found = reachable(uris, (uri) => this.tablesReadBy(uri));
      if (!(await this.load([...found]))) return found;
    }
  }

  /** Loads the stored views at and upstream of some URIs. Returns whether any had yet to be. */
  private async load(uris: string[]): Promise<boolean> {
    const missing = uris.filter((uri) => !this.stored.has(uri));
    if (missing.length === 0) return false;
    const views = await findViewsUpstream(this.db, missing);
    const viewsOf = groupBy(views, ({ uri }) => uri);
    for (const uri of [...missing, ...views.flatMap((it) => it.reads)]) {
      this.stored.set(uri, viewsOf.get(uri) ?? []);
    }
    return true;
  }

  private tablesReadBy(uri: string): string[] {
    return this.viewsAt(uri).flatMap(({ reads }) => reads);
  }

  private viewsAt(uri: string): ReadingView[] {
    const stored = this.stored.get(uri)?.filter((it) => this.isAsStored(it)) ?? [];
    return [...stored, ...(this.solved.get(uri)?.values() ?? [])];
  }

  private isAsStored(view: ViewKey): boolean {
    return !this.retired.has(keyOf(view)) && !this.solved.get(view.uri)?.has(keyOf(view));
  }
}

function reachable(starts: string[], next: (uri: string) => string[]): Set<string> {
  const found = new Set(starts);
  for (const uri of found) for (const it of next(uri)) found.add(it);
  return found;
}

function put<Value>(
  maps: Map<string, Map<string, Value>>,
  uri: string,
  id: string,
  value: Value,
): void {
  maps.set(uri, (maps.get(uri) ?? new Map<string, Value>()).set(id, value));
}
