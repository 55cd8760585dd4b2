import type { Database } from '../db/Database';
import { Deadline } from '../db/Deadline';
import type { Meter, Revision, Snapshot } from '../db/Snapshot';

const PROBE_SECONDS = 1;
const REST_MILLISECONDS = 5_000;

/** A streaming replica, which may serve a request only while it holds what the primary does. */
export class Replica {
  private restsUntil = 0;

  constructor(
    readonly db: Database,
    private readonly onError: (error: unknown) => void,
  ) {}

  /** A replica that fails is left alone for a while, so that requests do not each wait for it. */
  async snapshotAt(
    wanted: Revision,
    deadline: Deadline,
    meter: Meter,
  ): Promise<Snapshot | undefined> {
    if (performance.now() < this.restsUntil) return undefined;
    const snapshot = this.db.snapshot(deadline, { meter });
    try {
      const own = await new Deadline(PROBE_SECONDS).race(snapshot.revision());
      if (isSame(own, wanted)) return snapshot;
    } catch (error) {
      if (!deadline.passed) this.rest(error);
    }
    snapshot.close();
    return undefined;
  }

  private rest(error: unknown): void {
    if (performance.now() >= this.restsUntil) this.onError(error);
    this.restsUntil = performance.now() + REST_MILLISECONDS;
  }
}

/** Times are compared too, since a primary that was put back gives out its numbers again. */
function isSame(a: Revision, b: Revision): boolean {
  return (
    a.number === b.number &&
    a.at.getTime() === b.at.getTime() &&
    a.historySince?.getTime() === b.historySince?.getTime()
  );
}
