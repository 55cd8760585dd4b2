import { RateLimiterMemory, type RateLimiterRes } from 'rate-limiter-flexible';
import type { Caller } from '../../model/access';
import { UserError } from '../../model/errors';
import type { Settings } from '../settings';

/** Answers a function that counts a request. Each server counts for itself. */
export function limitRate({ requestsPerMinute }: Settings): (caller: Caller) => Promise<void> {
  const limiter = new RateLimiterMemory({ points: requestsPerMinute, duration: 60 });
  return async ({ actor }) => {
    if (!actor) return;
    await limiter.consume(actor).catch(({ msBeforeNext }: RateLimiterRes) => {
      const retryAfter = Math.ceil(msBeforeNext / 1000);
      throw new UserError(
        `This key or token is past the limit of ${requestsPerMinute} requests a minute ` +
          `(HEADWATER_REQUESTS_PER_MINUTE). Try again in ${retryAfter} s.`,
        'RATE_LIMITED',
        { retryAfter },
      );
    });
  };
}
