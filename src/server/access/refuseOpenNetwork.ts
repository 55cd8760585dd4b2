import { quote, UserError } from '../../model/errors';
import type { Services } from '../Services';
import { Authenticator } from './Authenticator';
import { isLoopback } from './isLoopback';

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
