import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, UserError } from '../../../model/errors';

const ATTEMPTS = 6;
const PASSING_STATUSES = new Set([429, 500, 502, 503, 504]);
const REQUEST_TIMEOUT_MS = 120_000;
const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 60_000;

export interface Reply {
  ok: boolean;
  status: number;
  headers: Headers;
  text: string;
}

/** The crawler only reads, so any of its requests may be repeated. */
export async function fetchWithRetries(url: URL, init: RequestInit): Promise<Reply> {
  for (let attempt = 1; ; attempt++) {
    let pauseMs = FIRST_PAUSE_MS * 2 ** (attempt - 1);
    try {
      const signal = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
      const response = await fetch(url, { ...init, signal });
      const { ok, status, headers } = response;
      const reply = { ok, status, headers, text: await response.text() };
      if (!PASSING_STATUSES.has(status) || attempt === ATTEMPTS) return reply;
      pauseMs = retryAfterMs(headers) ?? pauseMs;
    } catch (error) {
      if (attempt === ATTEMPTS) throw unreachable(url, error);
    }
    await sleep(Math.min(pauseMs, LONGEST_PAUSE_MS));
  }
}

function retryAfterMs(headers: Headers): number | undefined {
  const seconds = Number.parseFloat(headers.get('retry-after') ?? '');
  return seconds >= 0 ? seconds * 1000 : undefined;
}

/** Names the host alone: the rest of a link to a result is a credential. */
function unreachable(url: URL, error: unknown): UserError {
  const cause = messageOf((error as Error).cause ?? error).replaceAll(url.href, url.host);
  return new UserError(`Cannot reach ${url.host}: ${cause}.`, 'UNAVAILABLE');
}
