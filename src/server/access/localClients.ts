import { BlockList, isIPv6 } from 'node:net';
import type { Request } from 'express';
import { quote, UserError } from '../../model/errors';

/** How containers name their host. Nobody can register these, so no page can be served from them. */
const CONTAINER_HOSTS = ['host.docker.internal', 'host.containers.internal'];

/**
 * An open server trusts the programs on its machine, but a browser there also runs the pages of
 * strangers. Such a page gives itself away by its origin or, where its host name has been rebound
 * to this machine, by that name.
 */
export function requireLocalClient(request: Request, corsOrigins: string[]): void {
  const { hostname = '' } = request;
  if (!isLoopback(hostname) && !CONTAINER_HOSTS.includes(hostname)) {
    throw new UserError(
      `A server without keys answers only as localhost, not as ${quote(hostname)}. ` +
        'Make a key with "headwater key create" to use other names.',
      'FORBIDDEN',
    );
  }
  const origin = request.get('origin');
  // A page's plain GET carries no origin, but the browser still says that it is foreign.
  const foreign = origin
    ? origin !== `http://${request.host}` && !corsOrigins.includes(origin)
    : request.get('sec-fetch-site')?.endsWith('-site');
  if (foreign) {
    throw new UserError(
      `A server without keys does not answer pages from ${origin ? quote(origin) : 'other sites'}. ` +
        'List the origin in HEADWATER_CORS_ORIGINS.',
      'FORBIDDEN',
    );
  }
}

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

/** Judges by spelling alone: what another name resolves to can change. */
export function isLoopback(host: string): boolean {
  const bare = host.toLowerCase().replace(/^\[(.*)]$/, '$1');
  return bare === 'localhost' || LOOPBACK.check(bare, isIPv6(bare) ? 'ipv6' : 'ipv4');
}
