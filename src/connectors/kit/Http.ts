import { setTimeout as sleep } from 'node:timers/promises';
import type { z } from 'zod';
import { messageOf, UserError } from '../../model/errors';
import type { Secrets } from './Secrets';

const ATTEMPTS = 6;
const TRANSIENT_STATUSES = new Set([429, 500, 502, 503, 504]);
const REQUEST_TIMEOUT_MS = 120_000;
const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 60_000;

export interface Reply {
  ok: boolean;
  status: number;
  headers: Headers;
  text: string;
}

/** A system replied with an error status, after any retries. */
export class HttpError extends UserError {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message, 'UNAVAILABLE');
  }
}

/** HTTP for connectors. They only read, so any request may be repeated, a POST included. */
export class Http {
  constructor(private readonly secrets: Secrets) {}

  /** Returns the reply whatever its status. 429, 5xx and lost connections are retried first. */
  request(url: URL, init: RequestInit = {}): Promise<Reply> {
    return fetchWithRetries(url, init);
  }

  /** Returns a successful reply's JSON, checked against `shape`. */
  async json<Value>(url: URL, shape: z.ZodType<Value>, init?: RequestInit): Promise<Value> {
    const reply = await this.request(url, init);
    // The query string is left out, since it may hold a credential.
    const subject = `${url.host} answered ${url.pathname}`;
    if (!reply.ok) throw new HttpError(`${subject} with ${this.describe(reply)}`, reply.status);
    let value: unknown;
    try {
      value = JSON.parse(reply.text);
    } catch {
      throw new UserError(`${subject} with something other than JSON. Check the address.`);
    }
    const { data, error } = shape.safeParse(value);
    if (!error) return data;
    const [{ path, message }] = error.issues;
    const place = path.length > 0 ? `At ${path.join('.')}: ` : '';
    throw new UserError(`${subject} with unexpected JSON. ${place}${message}.`);
  }

  /** Returns a reply's status and the start of its body, for a message. */
  describe({ status, text }: Reply): string {
    return `HTTP ${status}: ${this.secrets.excerpt(text)}`;
  }
}

async function fetchWithRetries(url: URL, init: RequestInit): Promise<Reply> {
  for (let attempt = 1; ; attempt++) {
    let pauseMs = FIRST_PAUSE_MS * 2 ** (attempt - 1);
    try {
      const signal = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
      const response = await fetch(url, { ...init, signal });
      const { ok, status, headers } = response;
      const reply = { ok, status, headers, text: await response.text() };
      if (!TRANSIENT_STATUSES.has(status) || attempt === ATTEMPTS) return reply;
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

/** Names the host alone: the rest of a signed link is a credential. */
function unreachable(url: URL, error: unknown): UserError {
  const cause = messageOf((error as Error).cause ?? error).replaceAll(url.href, url.host);
  return new UserError(`Cannot reach ${url.host}: ${cause}.`, 'UNAVAILABLE');
}
