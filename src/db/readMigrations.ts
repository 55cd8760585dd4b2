import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const FOLDER = join(__dirname, '../../prisma/migrations');

/** The scripts in prisma/migrations by name, in the order that they apply. */
export function readMigrations(): Map<string, string> {
  const names = readdirSync(FOLDER).filter((name) => /^\d/.test(name));
  const read = (name: string): string => readFileSync(join(FOLDER, name, 'migration.sql'), 'utf8');
  return new Map(names.sort().map((name) => [name, read(name)]));
}
