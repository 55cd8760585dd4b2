import { hash } from 'node:crypto';
import { VERSION } from '../../util/version';
import type { StoredRules } from './UploadRules';

/**
 * Returns a function that hashes a record's text together with all else that its claim depends on.
 * Text with a stored fingerprint need not be read: it would give the claim that is stored beside it.
 */
export function fingerprinter(sourceId: number, rules: StoredRules): (json: string) => string {
  const salt = hash('sha256', JSON.stringify([VERSION, sourceId, rules])).slice(0, 32);
  return (json) => hash('sha256', salt + json).slice(0, 32);
}
