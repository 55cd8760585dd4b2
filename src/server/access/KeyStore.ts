import { hash, randomBytes } from 'node:crypto';
import type { Database } from '../../db/Database';
import { sql } from '../../db/sql';
import type { Key, KeyRequest, Keys, NewKey } from '../../model/access';
import { quote, UserError } from '../../model/errors';
import { toStorable } from '../../model/storableText';
import { checkKeyRequest } from './checkKeyRequest';

export const KEY_PREFIX = 'hw_';

const COLUMNS = sql`
  id, role, name, nullif(sources, '{}') AS sources, created_at AS "createdAt",
  created_by AS "createdBy", expires_at AS "expiresAt", revoked_at AS "revokedAt"`;

/** Always on the primary and never cached, so that a revoked key stops at once on every server. */
export class KeyStore implements Keys {
  constructor(private readonly db: Database) {}

  async create(request: KeyRequest, createdBy?: string): Promise<NewKey> {
    const { role, name, sources, expiresAt } = checkKeyRequest(request);
    const id = randomBytes(6).toString('hex');
    const secret = `${KEY_PREFIX}${id}_${randomBytes(24).toString('hex')}`;
    const [key] = await this.db.query<Key>(sql`
      INSERT INTO api_key (id, hash, role, name, sources, expires_at, created_by)
      VALUES (${id}, ${hash('sha256', secret)}, ${role}, ${name}, ${sources ?? []}, ${expiresAt},
              ${createdBy})
      RETURNING ${COLUMNS}`);
    return { key, secret };
  }

  list(): Promise<Key[]> {
    return this.db.query(sql`SELECT ${COLUMNS} FROM api_key ORDER BY created_at, id`);
  }

  async revoke(id: string): Promise<Key> {
    const [key] = await this.db.query<Key>(sql`
      UPDATE api_key SET revoked_at = coalesce(revoked_at, now())
      WHERE id = ${toStorable(id.trim())} RETURNING ${COLUMNS}`);
    if (key) return key;
    if (id.includes(KEY_PREFIX)) {
      throw new UserError(`Name a key by its id: the 12 characters after ${KEY_PREFIX}.`);
    }
    throw new UserError(`There is no key ${quote(id)}.`, 'NOT_FOUND');
  }

  async find(secret: string): Promise<Key | undefined> {
    const [key] = await this.db.lookUp<Key>(
      sql`SELECT ${COLUMNS} FROM api_key WHERE hash = ${hash('sha256', secret)}`,
    );
    return key;
  }

  /** Revoked and expired keys count. */
  async hasAny(): Promise<boolean> {
    return (await this.db.lookUp(sql`SELECT FROM api_key LIMIT 1`)).length > 0;
  }
}
