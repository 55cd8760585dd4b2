import { readdir, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { UserError } from '../../model/errors';
import { readWholeText } from '../kit/readText';

export interface ScriptFile {
  path: string;
  /** The file or folder that it was found by, as the user named it. */
  given: string;
  sql: string;
}

const SCRIPT = /\.(sql|ddl|hql)(\.gz)?$/i;

/** Returns each script once, ordered by path. */
export async function readScripts(paths: string[], encoding?: string): Promise<ScriptFile[]> {
  const files = new Map<string, ScriptFile>();
  for (const given of paths.toSorted()) {
    for (const path of await listScripts(given)) {
      if (files.has(resolve(path))) continue;
      files.set(resolve(path), { path, given, sql: await readWholeText(path, encoding) });
    }
  }
  return [...files.values()];
}

async function listScripts(path: string): Promise<string[]> {
  // Whatever keeps a path from being looked at is reported when it is read as a file.
  const found = await stat(path).catch(() => undefined);
  if (!found?.isDirectory()) return [path];
  const scripts = await listFolder(path);
  if (scripts.length === 0) throw new UserError(`${path} holds no .sql, .ddl or .hql file.`);
  return scripts.sort();
}

async function listFolder(folder: string): Promise<string[]> {
  const paths: string[] = [];
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    if (entry.name.startsWith('.') || entry.name === 'node_modules') continue;
    if (entry.isDirectory()) paths.push(...(await listFolder(join(folder, entry.name))));
    else if (SCRIPT.test(entry.name)) paths.push(join(folder, entry.name));
  }
  return paths;
}
