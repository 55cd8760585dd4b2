import { hash, randomBytes } from 'node:crypto';
import DataLoader from 'dataloader';
import type { Database } from '../../db/Database';
import { sql } from '../../db/sql';
import type { Key, KeyRequest, Keys, NewKey } from '../../model/access';
import { quote, UserError } from '../../model/errors';
import { toStorable } from '../../model/storableText';
import { checkKeyRequest } from './checkKeyRequest';

export const KEY_PREFIX = 'hw_';

const THROTTLE_MILLISECONDS = 100;

const COLUMNS = sql`
  id, role, name, nullif(sources, '{}') AS sources, created_at AS "createdAt",
  created_by AS "createdBy", expires_at AS "expiresAt", revoked_at AS "revokedAt"`;

/** Always on the primary and never cached, so that a revoked key stops at once on every server. */
export class KeyStore implements Keys {
  /** The hashes of the keys that were in force when last found. They only skip the throttle. */
  private readonly inForce = new Set<string>();
  private readonly throttle = new DataLoader((hashes: readonly string[]) => this.findAll(hashes), {
    cache: false,
    batchScheduleFn: (send) => setTimeout(send, THROTTLE_MILLISECONDS),
  });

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

  /** Throttled look-ups wait a moment and share a statement, so a flood cannot fill the pool. */
  async find(secret: string, throttled = false): Promise<Key | undefined> {
    const hashed = hash('sha256', secret);
    const waits = throttled && !this.inForce.has(hashed);
    const key = waits ? await this.throttle.load(hashed) : (await this.findAll([hashed]))[0];
    const expired = key?.expiresAt && key.expiresAt <= new Date();
    if (key && !key.revokedAt && !expired) this.inForce.add(hashed);
    else this.inForce.delete(hashed);
    return key;
  }

  /** Revoked and expired keys count. */
  async hasAny(): Promise<boolean> {
    return (await this.db.lookUp(sql`SELECT FROM api_key LIMIT 1`)).length > 0;
  }

  private async findAll(hashes: readonly string[]): Promise<(Key | undefined)[]> {
    const rows = await this.db.lookUp<Key & { hash: string }>(
      sql`SELECT hash, ${COLUMNS} FROM api_key WHERE hash = ANY(${hashes})`,
    );
    const keys = new Map(rows.map(({ hash, ...key }) => [hash, key]));
    return hashes.map((hash) => keys.get(hash));
  }
}
