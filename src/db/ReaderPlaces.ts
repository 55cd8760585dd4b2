import { setTimeout } from 'node:timers/promises';
import { Mutex, Semaphore } from 'async-mutex';

/** How long a waiting write keeps new snapshots out, before it lets them pass a slow one. */
const PATIENCE_MILLISECONDS = 200;
/** After so many tries it keeps them out for as long as it takes, or reads could starve it. */
const YIELDING_TRIES = 3;

/** Limits how many snapshots are open, so that reads cannot take the whole pool. */
export class ReaderPlaces {
  private readonly ordinary: Semaphore;
  /** One more than that if the pool can spare it, so that the report of a write does not wait for slow queries. */
  private readonly all: Semaphore;
  private readonly entrance = new Mutex();
  private readonly open = new Set<Promise<void>>();

  constructor(places: number, most = Infinity) {
    this.ordinary = new Semaphore(places);
    this.all = new Semaphore(Math.min(places + 1, most));
  }

  /** Holds a place for as long as `read` takes. */
  hold(read: () => Promise<void>, isReport: boolean): Promise<void> {
    const take = (): Promise<void> =>
      this.all.runExclusive(() => this.enter(read), 1, Number(isReport));
    return isReport ? take() : this.ordinary.runExclusive(take);
  }

  /** Runs `write` at a moment when no snapshot is open, and opens none until it ends. */
  async alone<Result>(write: () => Promise<Result>): Promise<Result> {
    for (let tries = 0; ; tries++) {
      const reopen = await this.entrance.acquire();
      const emptied = Promise.allSettled(this.open);
      try {
        const waits: Promise<unknown>[] = [emptied];
        if (tries < YIELDING_TRIES) waits.push(setTimeout(PATIENCE_MILLISECONDS));
        if (await Promise.race(waits)) return await write();
      } finally {
        reopen();
      }
      await emptied;
    }
  }

  private async enter(read: () => Promise<void>): Promise<void> {
    const letNextIn = await this.entrance.acquire();
    const reading = read().finally(() => this.open.delete(reading));
    this.open.add(reading);
    letNextIn();
    return reading;
  }
}
