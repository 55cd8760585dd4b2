import type { Request } from 'express';
import type { Caller } from '../../model/access';
import { UserError } from '../../model/errors';
import type { Services } from '../Services';
import { KEY_PREFIX, KeyStore } from './KeyStore';
import { OidcProvider } from './OidcProvider';
import { requireLocalClient } from './requireLocalClient';

/** Finds out whom a request comes from, in one statement. */
export class Gate {
  private readonly keys: KeyStore;
  private readonly oidc?: OidcProvider;
  private closed: boolean;

  constructor(private readonly services: Services) {
    this.keys = new KeyStore(services.ingest.db);
    this.oidc = OidcProvider.of(services);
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
    if (this.oidc && !token.startsWith(KEY_PREFIX)) return this.oidc.identify(token);
    return this.identifyKey(token);
  }

  private async identifyKey(secret: string): Promise<Caller> {
    const key = await this.keys.find(secret);
    if (!key) throw unauthenticated('This server does not know the key.');
    const { id, name, role, sources, revokedAt, expiresAt } = key;
    if (revokedAt) throw unauthenticated(`The key was revoked at ${revokedAt.toISOString()}.`);
    if (expiresAt && expiresAt <= new Date()) {
      throw unauthenticated(`The key expired at ${expiresAt.toISOString()}.`);
    }
    return { actor: name ? `key:${id} ${name}` : `key:${id}`, role, sources };
  }
}

function unauthenticated(message: string): UserError {
  return new UserError(message, 'UNAUTHENTICATED');
}
