import { THREADS } from './checkInThread';

/** Enough to keep the threads and Postgres busy. */
const BATCHES_UNDER_WAY = 2 * THREADS + 2;

/** Stores batches in order, while later ones are checked. One that fails takes those with it. */
export class BatchQueue {
  private readonly storing: Promise<unknown>[] = [];
  private failure?: Promise<unknown>;

  /** Returns, or throws, only when nothing is being stored: that may use a transaction which then ends. */
  static async run(fill: (queue: BatchQueue) => Promise<void>): Promise<void> {
    const queue = new BatchQueue();
    try {
      await fill(queue);
      await queue.storing.at(-1);
    } finally {
      await Promise.allSettled(queue.storing);
    }
  }

  /** Resolves once there is room for another. */
  async add<Batch>(
    batch: Batch | Promise<Batch>,
    store: (batch: Batch) => Promise<unknown>,
  ): Promise<void> {
    const { storing } = this;
    const stored = Promise.all([batch, storing.at(-1)]).then(([ready]) => store(ready));
    stored.catch(() => void (this.failure ??= stored));
    storing.push(stored);
    await (this.failure ?? (storing.length < BATCHES_UNDER_WAY || storing.shift()));
  }
}
