import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { realpath, stat } from 'node:fs/promises';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { promisify } from 'node:util';

/** What a file or folder is called, whichever directory it was named from. */
export interface Location {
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
