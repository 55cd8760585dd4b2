import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { GraphReader } from '../GraphReader';
import type { Effects } from './Effects';

/** Room for an impact of six million resources. */
const MOST_BYTES = 240_000_000;
const MOST_KEPT = 4;
const KEPT_MILLISECONDS = 5 * 60_000;
/** A smaller one is worked out again in a few milliseconds. */
const FEWEST_EFFECTS = 1_000;

/** A server's latest large impacts, so that a further page or another filter need not work one out again. */
export class KeptImpacts {
  private revision?: string;
  private readonly kept = new LRUCache<string, Effects>({
    max: MOST_KEPT,
    maxSize: MOST_BYTES,
    sizeCalculation: ({ bytes }) => bytes,
    ttl: KEPT_MILLISECONDS,
    ttlAutopurge: true,
  });

  /** Only one of the request's own revision will do. */
  async get(
    graph: GraphReader,
    changedIds: number[],
    spread: () => Promise<Effects>,
  ): Promise<Effects> {
    const { epoch, number } = await graph.primary.revision();
    const revision = `${epoch} ${number}`;
    const key = hash('sha256', changedIds.join());
    if (revision !== this.revision) this.kept.clear();
    this.revision = revision;

    const kept = this.kept.get(key);
    if (kept) graph.budget.hold(kept.bytes);
    const effects = kept ?? (await spread());
    if (revision === this.revision && effects.length >= FEWEST_EFFECTS) this.kept.set(key, effects);
    return effects;
  }
}
