import { hash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { VERSION } from '../../util/version';
import type { StoredRules } from './UploadRules';

/** The code that turns a line into a claim. Two builds may differ in it and have one version. */
const CHECKING_CODE = ['.', '../../model'].flatMap((folder) =>
  readdirSync(join(__dirname, folder), { withFileTypes: true })
    .filter((it) => it.isFile())
    .map(({ name }) => hash('sha256', readFileSync(join(__dirname, folder, name))))
    .sort(),
);

/**
 * Returns a function that hashes a record's text together with all else that its claim depends on.
 * Text with a stored fingerprint need not be read: it would give the claim that is stored beside it.
 */
export function fingerprinter(sourceId: number, rules: StoredRules): (json: string) => string {
  const context = JSON.stringify([VERSION, CHECKING_CODE, sourceId, rules]);
  const salt = hash('sha256', context).slice(0, 32);
  return (json) => hash('sha256', salt + json).slice(0, 32);
}
