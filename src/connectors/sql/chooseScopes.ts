import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { realpath, stat } from 'node:fs/promises';
import { basename, dirname, join, posix, relative, resolve, sep } from 'node:path';
import { promisify } from 'node:util';
import { quote } from '../../model/errors';
import type { ScopeComparison, ScopeOverlap } from '../../model/records';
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
  const choices: ScopeChoice[] = [];
  for (const path of paths) {
    const { name } = path.location;
    choices.push(
      stored.names.includes(name) ? { scope: name } : await recognize(path, others, stored),
    );
  }
  return separate(paths, choices);
}

async function recognize(
  path: ImportedPath,
  names: string[],
  stored: StoredScopes,
): Promise<ScopeChoice> {
  const { given, location, tables, defined } = path;
  const scopes = names.filter((name) => mayBeSame(location, name));
  const overlaps = scopes.length > 0 ? await stored.compare({ scopes, tables, defined }) : [];
  const [best] = overlaps.toSorted((a, b) => likeness(path, b) - likeness(path, a));
  if (!best) return { scope: location.name };
  if (likeness(path, best) >= 0.5) return { scope: best.scope };
  const message =
    `${given} has few or none of the tables of the scope ${quote(best.scope)}, so it gets a scope ` +
    'of its own and retires nothing there. If both are the same file or folder, import it again ' +
    `with --scope ${quote(best.scope)}.`;
  return { scope: location.name, warning: { code: 'SQL_NEW_SCOPE', message, file: given } };
}

function mayBeSame(location: Location, scope: string): boolean {
  if (location.isNeighbour(scope)) return false;
  // The top folder of a checkout may be called anything.
  if (scope.endsWith(':/') && location.name.endsWith(':/')) return true;
  return [location.lastName, posix.basename(location.name)].includes(posix.basename(scope));
}

/** From 0 to 1. Many folders may write to one table, so defined tables count where there are any. */
function likeness({ tables, defined }: ImportedPath, stored: ScopeOverlap): number {
  if (stored.defined === 0) return stored.sharedTables / Math.max(stored.tables, tables.length);
  return defined.length > 0 ? stored.sharedDefined / Math.min(stored.defined, defined.length) : 0;
}

/**
 * Paths that continue the same scope were stored together. Each takes its own, so that it can be
 * imported alone afterwards.
 */
function separate(paths: ImportedPath[], choices: ScopeChoice[]): ScopeChoice[] {
  return choices.map((choice, index) =>
    choices.some((other) => other !== choice && other.scope === choice.scope)
      ? { scope: paths[index].location.name, replaces: [choice.scope] }
      : choice,
  );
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
