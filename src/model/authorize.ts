import { type Caller, type Need, type Role, ROLES, type Upload } from './access';
import { quote, UserError } from './errors';
import { parseSourceName } from './parseSourceName';
import { PRIORITIES } from './sourceSettings';

/** Enough for every connector, but not to outrank a warehouse. */
const HIGHEST_OWN_PRIORITY = PRIORITIES.warehouse;

/** The one decision on who may do what, for GraphQL and the routes alike. No need, no access. */
export function authorize(caller: Caller, need: Need | undefined): void {
  if (!need) throw forbidden('This operation declares no role, so nobody may use it.');
  if (typeof need !== 'string') return authorizeUpload(caller, need);
  requireRole(caller, need);
  if (need === 'writer' && caller.sources) {
    throw forbidden('This needs a writer that is not limited to named sources.');
  }
}

function authorizeUpload(caller: Caller, { source, dryRun, settings, openedBy }: Upload): void {
  requireRole(caller, dryRun ? 'reader' : 'writer');
  if (openedBy !== undefined && openedBy !== caller.actor && caller.role !== 'admin') {
    throw forbidden('Only whoever opened this run, or an admin, may feed or end it.');
  }
  if (dryRun || !caller.sources) return;
  if (!caller.sources.includes(parseSourceName(source))) {
    const own = caller.sources.map(quote).join(', ');
    throw forbidden(`This key may write only the sources ${own}, not ${quote(source)}.`);
  }
  if ((settings?.priority ?? 0) > HIGHEST_OWN_PRIORITY) {
    throw forbidden(
      `This key may give its source a priority of at most ${HIGHEST_OWN_PRIORITY}. ` +
        'An admin can set a higher one with configureSource.',
    );
  }
}

function requireRole({ role }: Caller, needed: Role): void {
  if (role && ROLES.indexOf(role) >= ROLES.indexOf(needed)) return;
  const held = role ? `the role ${role}` : 'no role';
  throw forbidden(`This needs the role ${needed}, but the key or token has ${held}.`);
}

function forbidden(message: string): UserError {
  return new UserError(message, 'FORBIDDEN');
}
