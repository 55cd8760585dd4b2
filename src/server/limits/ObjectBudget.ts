import { UserError } from '../../model/errors';

/** Counts the objects of one GraphQL request against the limit. */
export class ObjectBudget {
  private readonly counts = { trusted: 0, loaded: 0, answered: 0 };

  constructor(private readonly limit: number) {}

  get exceeded(): boolean {
    return Math.max(this.counts.loaded, this.counts.answered) > this.limit;
  }

  /** Whether a page may be loaded uncounted, since even a full one would fit. */
  trust(size: number): boolean {
    if (this.counts.trusted + size > this.limit) return false;
    this.counts.trusted += size;
    return true;
  }

  /** Answers whether the request is still within the limit. */
  spend(on: 'loaded' | 'answered', objects: number): boolean {
    this.counts[on] += objects;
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
