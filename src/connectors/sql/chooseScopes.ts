import { execFile } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { realpath, stat } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, posix, relative, resolve, sep } from 'node:path';
import { promisify } from 'node:util';
import { quote } from '../../model/errors';
import type { ScopeComparison, ScopeOverlap } from '../../model/records';
import { groupBy } from '../../util/lists';
import type { StoredScopes, Warning } from '../Connector';

/** A file or folder that the user named, with the URIs of its tables. */
export interface ImportedPath extends Pick<ScopeComparison, 'tables' | 'defined'> {
  given: string;
  location: Location;
}

export interface ScopeChoice {
  scope: string;
  /** Other scopes that this path has filled, and that the import empties. */
  replaces?: string[];
  warning?: Warning;
}

/**
 * Chooses the scope of each path, which decides what its import retires.
 *
 * No name can do this alone: `a/sql` and `b/sql` may be two teams' folders or two copies of one,
 * and the first release stored either as `sql`. So a path keeps the scope of its own location if
 * there is one. Failing that, it continues a scope of the same last name that holds its tables.
 * Otherwise it starts a scope, which retires nothing.
 */
export async function chooseScopes(
  paths: ImportedPath[],
  stored: StoredScopes | undefined,
  named?: string,
): Promise<ScopeChoice[]> {
  if (named !== undefined) {
    return paths.map(({ location }) => ({ scope: named, replaces: [location.name] }));
  }
  if (!stored) return paths.map(({ location }) => ({ scope: location.lastName }));

  const own = new Set(paths.map(({ location }) => location.name));
  const others = stored.names.filter((name) => !own.has(name));
  const matches = new Map<ImportedPath, Match | undefined>();
  const strangers = paths.filter(({ location }) => !stored.names.includes(location.name));
  for (const path of strangers) matches.set(path, await findMatch([path], others, stored));

  // The first release stored paths of one name in one scope, which none of them fills alone.
  const unmatched = strangers.filter((path) => !matches.get(path)?.isSame);
  for (const group of groupBy(unmatched, ({ location }) => location.lastName).values()) {
    const joint = group.length > 1 ? await findMatch(group, others, stored) : undefined;
    if (joint?.isSame) for (const path of group) matches.set(path, joint);
  }
  const choices = paths.map((path) => choose(path, matches.get(path)));
  return separate(paths, choices);
}

/** The stored scope that is most like some paths, and whether they continue it. */
interface Match {
  scope: string;
  isSame: boolean;
}

async function findMatch(
  paths: ImportedPath[],
  names: string[],
  stored: StoredScopes,
): Promise<Match | undefined> {
  const scopes = names.filter((name) => paths.every(({ location }) => mayBeSame(location, name)));
  if (scopes.length === 0) return undefined;
  const tables = [...new Set(paths.flatMap((path) => path.tables))];
  const defined = [...new Set(paths.flatMap((path) => path.defined))];
  const ranked = (await stored.compare({ scopes, tables, defined }))
    .map((overlap) => ({ scope: overlap.scope, score: likeness({ tables, defined }, overlap) }))
    .sort((a, b) => b.score - a.score)
    .map(({ scope, score }) => ({
      scope,
      isSame: score >= 0.5 && !paths.some(({ given }) => existsApart(scope, given)),
    }));
  return ranked.find(({ isSame }) => isSame) ?? ranked[0];
}

function choose({ given, location }: ImportedPath, match?: Match): ScopeChoice {
  if (!match) return { scope: location.name };
  const scope = quote(match.scope);
  if (match.isSame) {
    const message =
      `${given} continues the scope ${scope}, which has mostly the same tables, so whatever else ` +
      `that scope holds is retired. Pass --scope ${scope} to confirm that, or --scope with a new ` +
      'name if they are different files or folders.';
    return { scope: match.scope, warning: { code: 'SQL_CONTINUED_SCOPE', message, file: given } };
  }
  const message =
    `${given} does not seem to be what filled the scope ${scope}, so it gets a scope of its own ` +
    'and retires nothing there. If both are the same file or folder, import it again ' +
    `with --scope ${scope}.`;
  return { scope: location.name, warning: { code: 'SQL_NEW_SCOPE', message, file: given } };
}

/** Whether a scope is named after an absolute path that still exists, and is not this one. */
function existsApart(scope: string, given: string): boolean {
  if (!isAbsolute(scope) || !existsSync(scope)) return false;
  return !existsSync(given) || realpathSync(scope) !== realpathSync(given);
}

function mayBeSame(location: Location, scope: string): boolean {
  if (location.isNeighbour(scope)) return false;
  // The top folder of a checkout may be called anything.
  if (scope.endsWith(':/') && location.name.endsWith(':/')) return true;
  return [location.lastName, posix.basename(location.name)].includes(posix.basename(scope));
}

/** From 0 to 1. Many folders may write to one table, so defined tables count where there are any. */
function likeness(
  { tables, defined }: Pick<ImportedPath, 'tables' | 'defined'>,
  stored: ScopeOverlap,
): number {
  if (stored.defined === 0) return stored.sharedTables / Math.max(stored.tables, tables.length);
  return stored.sharedDefined / Math.max(stored.defined, defined.length);
}

/**
 * Paths that continue the same scope were stored together. Each takes its own, so that it can be
 * imported alone afterwards.
 */
function separate(paths: ImportedPath[], choices: ScopeChoice[]): ScopeChoice[] {
  return choices.map((choice, index) =>
    choices.some((other) => other !== choice && other.scope === choice.scope)
      ? takeOver(paths[index], choice.scope)
      : choice,
  );
}

function takeOver({ given, location }: ImportedPath, scope: string): ScopeChoice {
  const message =
    `${given} and other paths of this import have mostly the tables of the scope ${quote(scope)}. ` +
    'Each gets a scope of its own, and whatever else that scope holds is retired.';
  const warning = { code: 'SQL_CONTINUED_SCOPE', message, file: given };
  return { scope: location.name, replaces: [scope], warning };
}

/** What a file or folder is called, whichever directory it was named from. */
interface Location {
  /** `acme/shop:/sales/sql` in a git checkout with an origin, or else the absolute path. */
  name: string;
  lastName: string;
  /** Whether that name belongs to another file or folder that is in the same checkout. */
  isNeighbour(name: string): boolean;
}

export async function locatePath(given: string): Promise<Location> {
  const path = resolve(given);
  const lastName = basename(path);
  // Standard input and pipes are in no checkout.
  const checkout = await findCheckout(path).catch(() => undefined);
  if (!checkout) {
    return { name: given === '-' ? given : withSlashes(path), lastName, isNeighbour: () => false };
  }
  const prefix = `${checkout.repository}:/`;
  return {
    name: prefix + withSlashes(checkout.path),
    lastName,
    isNeighbour: (name) =>
      name.startsWith(prefix) && existsSync(join(checkout.root, name.slice(prefix.length))),
  };
}

async function findCheckout(
  given: string,
): Promise<{ repository: string; root: string; path: string }> {
  const path = await realpath(given);
  const cwd = (await stat(path)).isDirectory() ? path : dirname(path);
  const git = async (...args: string[]): Promise<string> =>
    (await promisify(execFile)('git', args, { cwd })).stdout.trim();
  const root = await git('rev-parse', '--show-toplevel');
  const origin = await git('config', '--get', 'remote.origin.url');
  // The owner and name are the same over SSH and HTTPS, and hold no password.
  const address = origin.replace(/^.*@/, '').replace(/(\.git)?\/*([?#].*)?$/, '');
  const repository = address
    .split(/[:/\\]+/)
    .slice(-2)
    .join('/');
  return { repository, root, path: relative(root, path) };
}

function withSlashes(path: string): string {
  return path.replaceAll(sep, '/');
}
