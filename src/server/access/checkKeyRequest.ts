import type { KeyRequest } from '../../model/access';
import { UserError } from '../../model/errors';
import { limits } from '../../model/limits';
import { parseSourceName } from '../../model/parseSourceName';

export function checkKeyRequest({ role, name, sources, expiresAt }: KeyRequest): KeyRequest {
  if (name && (name.length > limits.nameLength || /[\p{Cc}\p{Cs}]/u.test(name))) {
    throw new UserError(
      `A key's name has at most ${limits.nameLength} characters and no control character.`,
    );
  }
  if (sources && role !== 'writer') {
    throw new UserError(`Only a writer can be limited to named sources, but the role is ${role}.`);
  }
  if (sources?.length === 0) {
    throw new UserError('Name at least one source, or leave "sources" out to allow any.');
  }
  if (expiresAt && expiresAt <= new Date()) {
    throw new UserError(`The expiry, ${expiresAt.toISOString()}, has passed already.`);
  }
  return {
    role,
    name: name?.trim() || null,
    sources: sources && [...new Set(sources.map(parseSourceName))],
    expiresAt,
  };
}
