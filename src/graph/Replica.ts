import type { Database } from '../db/Database';
import { Deadline } from '../db/Deadline';
import { READ_REVISION, type Revision } from './GraphReader';

const PROBE_SECONDS = 1;
const REST_MILLISECONDS = 5_000;

/** A streaming replica, which may serve a request only while it holds what the primary does. */
export class Replica {
  private restsUntil = 0;

  constructor(
    readonly db: Database,
    private readonly onError: (error: unknown) => void,
  ) {}

  /** Times are compared too, since a primary that was put back gives out its numbers again. */
  async isAt(primary: Promise<Revision>): Promise<boolean> {
    const [wanted, own] = await Promise.all([primary, this.revision()]);
    return own?.number === wanted.number && +own.at === +wanted.at;
  }

  /** One that fails is left alone for a while, so that requests do not each wait for it. */
  private async revision(): Promise<Revision | undefined> {
    if (performance.now() < this.restsUntil) return undefined;
    try {
      const [revision] = await this.db.query<Revision>(READ_REVISION, new Deadline(PROBE_SECONDS));
      return revision;
    } catch (error) {
      if (performance.now() >= this.restsUntil) this.onError(error);
      this.restsUntil = performance.now() + REST_MILLISECONDS;
      return undefined;
    }
  }
}
