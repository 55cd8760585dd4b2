import { hash } from 'node:crypto';
import { RateLimiterMemory, type RateLimiterRes } from 'rate-limiter-flexible';
import type { Caller } from '../../model/access';
import { UserError } from '../../model/errors';
import type { Settings } from '../settings';

const MAX_REFUSALS_PER_MINUTE = 600;

/** Returns a function that counts a request. Each server counts for itself. */
export function limitRate({ requestsPerMinute }: Settings): (caller: Caller) => Promise<void> {
  const limiter = new RateLimiterMemory({ points: requestsPerMinute, duration: 60 });
  return async ({ actor }) => {
    if (!actor) return;
    await limiter.consume(actor).catch((state: RateLimiterRes) => {
      throw rateLimited(
        `This key or token is past the limit of ${requestsPerMinute} requests a minute ` +
          '(HEADWATER_REQUESTS_PER_MINUTE).',
        state,
      );
    });
  };
}

/** Counts the bad keys and tokens that come from each address. */
export class RefusalLimit {
  private readonly limiter: RateLimiterMemory;

  constructor({ requestsPerMinute }: Settings) {
    const points = Math.min(requestsPerMinute, MAX_REFUSALS_PER_MINUTE);
    this.limiter = new RateLimiterMemory({ points, duration: 60 });
  }

  async isReached(address: string): Promise<boolean> {
    return (await this.limiter.get(counterOf(address)))?.remainingPoints === 0;
  }

  /** Past the limit, throws RATE_LIMITED with the refusal's own reason. */
  async count(address: string, refusal: Error): Promise<void> {
    await this.limiter.consume(counterOf(address)).catch((state: RateLimiterRes) => {
      throw rateLimited(
        `${refusal.message} This address is past the limit of ${this.limiter.points} bad keys ` +
          'or tokens a minute.',
        state,
      );
    });
  }
}

/** All addresses share 4,096 counters, which bounds memory. Sharing one refuses no valid key. */
function counterOf(address: string): string {
  return hash('sha256', address).slice(0, 3);
}

function rateLimited(reason: string, { msBeforeNext }: RateLimiterRes): UserError {
  const retryAfter = Math.ceil(msBeforeNext / 1000);
  return new UserError(`${reason} Try again in ${retryAfter} s.`, 'RATE_LIMITED', { retryAfter });
}
