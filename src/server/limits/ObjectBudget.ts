import { UserError } from '../../model/errors';

/** An item that is only loaded takes several times less memory than one that is answered. */
const TRUSTED_PER_OBJECT = 4;

/** Counts the objects of one GraphQL request against the limit. */
export class ObjectBudget {
  private readonly counts = { trusted: 0, loaded: 0, answered: 0 };

  constructor(private readonly limit: number) {}

  get exceeded(): boolean {
    return Math.max(this.counts.loaded, this.counts.answered) > this.limit;
  }

  /** Whether a page may be loaded uncounted, since even a full one would fit. */
  trust(size: number): boolean {
    if (this.counts.trusted + size > TRUSTED_PER_OBJECT * this.limit) return false;
    this.counts.trusted += size;
    return true;
  }

  /** Answers whether the request is still within the limit, once the rest of the batch has spent. */
  async spend(on: 'loaded' | 'answered', objects: number): Promise<boolean> {
    this.counts[on] += objects;
    await Promise.resolve();
    return !this.exceeded;
  }

  refusal(): UserError {
    return new UserError(
      `The answer would hold more than the limit of ${this.limit} objects ` +
        '(HEADWATER_MAX_OBJECTS). Ask for fewer with "first", and page with "after".',
      'TOO_MANY_OBJECTS',
    );
  }
}
