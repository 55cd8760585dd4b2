import type { Request } from 'express';
import type { Caller } from '../../model/access';
import { quote, UserError } from '../../model/errors';
import { RefusalLimit } from '../limits/limitRate';
import type { Services } from '../Services';
import { KEY_PREFIX, KeyStore } from './KeyStore';
import { isLoopback, requireLocalClient } from './localClients';
import { ExpiredToken, OidcProvider } from './OidcProvider';

/** Finds out whom a request comes from, in one statement. */
export class Authenticator {
  private readonly keys: KeyStore;
  private readonly oidc?: OidcProvider;
  private readonly refusals: RefusalLimit;
  private closed: boolean;

  constructor(private readonly services: Services) {
    this.keys = new KeyStore(services.ingest.db);
    this.oidc = OidcProvider.of(services);
    this.refusals = new RefusalLimit(services.settings);
    this.closed = this.oidc !== undefined;
  }

  /** An open server asks each time, since a key can be made elsewhere. A closed one stays so. */
  async isOpen(): Promise<boolean> {
    if (!this.closed && (await this.keys.hasAny())) this.closed = true;
    return !this.closed;
  }

  async identify(request: Request): Promise<Caller> {
    if (await this.isOpen()) {
      requireLocalClient(request, this.services.settings.corsOrigins);
      return { role: 'admin' };
    }
    const token = /^Bearer +(\S+)$/i.exec(request.get('authorization') ?? '')?.[1];
    if (!token) {
      throw unauthenticated(
        'This server needs a key. Send it in the header "Authorization: Bearer KEY", or give it ' +
          'to the command line in HEADWATER_TOKEN.',
      );
    }
    return this.identifyBearer(token, request.socket.remoteAddress ?? '');
  }

  /**
   * Behind a proxy all clients have one address, so an address past its limit is not shut out:
   * every key is still checked, and only the bad ones get RATE_LIMITED. A request with no key or
   * with an expired token always gets its 401, which is what makes a client sign in.
   */
  private async identifyBearer(token: string, address: string): Promise<Caller> {
    try {
      if (this.oidc && !token.startsWith(KEY_PREFIX)) return await this.oidc.identify(token);
      return await this.identifyKey(token, await this.refusals.isReached(address));
    } catch (error) {
      const refused = error instanceof UserError && error.code === 'UNAUTHENTICATED';
      if (refused && !(error instanceof ExpiredToken)) await this.refusals.count(address, error);
      throw error;
    }
  }

  private async identifyKey(secret: string, throttled: boolean): Promise<Caller> {
    const key = await this.keys.find(secret, throttled);
    if (!key) throw unauthenticated('This server does not know the key.');
    const { id, name, role, sources, revokedAt, expiresAt } = key;
    if (revokedAt) throw unauthenticated(`The key was revoked at ${revokedAt.toISOString()}.`);
    if (expiresAt && expiresAt <= new Date()) {
      throw unauthenticated(`The key expired at ${expiresAt.toISOString()}.`);
    }
    return { actor: name ? `key:${id} ${name}` : `key:${id}`, role, sources };
  }
}

/** Returns the id of the key that an actor names, or nothing for a token's or an open server's. */
export function keyIdOf(actor?: string | null): string | undefined {
  return /^key:(\S+)/.exec(actor ?? '')?.[1];
}

function unauthenticated(message: string): UserError {
  return new UserError(message, 'UNAUTHENTICATED');
}

/** A server that asks for no key must not listen where other machines can reach it. */
export async function refuseOpenNetwork(services: Services): Promise<void> {
  const { host } = services.settings;
  if (isLoopback(host) || !(await new Authenticator(services).isOpen())) return;
  throw new UserError(
    `Listening on ${quote(host)} would open the graph to the network, since there is no key yet. ` +
      'Run "headwater key create --role admin" with the same --data-dir or --database-url first, ' +
      'or set up OIDC.',
  );
}
