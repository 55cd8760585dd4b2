import { hash, randomBytes } from 'node:crypto';
import DataLoader from 'dataloader';
import type { Database } from '../../db/Database';
import type { ApiKey } from '../../db/generated/client';
import { sql } from '../../db/sql';
import type { Key, KeyRequest, Keys, NewKey } from '../../model/access';
import { quote, UserError } from '../../model/errors';
import { limits } from '../../model/limits';
import { parseSourceName } from '../../model/sources';
import { toStorable } from '../../model/storableText';

export const KEY_PREFIX = 'hw_';

const THROTTLE_MILLISECONDS = 100;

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
    const data = { id, hash: hash('sha256', secret), role, name, expiresAt, createdBy };
    const key = await this.db.prisma.apiKey.create({ data: { ...data, sources: sources ?? [] } });
    return { key: toKey(key), secret };
  }

  async list(): Promise<Key[]> {
    const keys = await this.db.prisma.apiKey.findMany({
      orderBy: [{ createdAt: 'asc' }, { id: 'asc' }],
    });
    return keys.map(toKey);
  }

  async revoke(id: string): Promise<Key> {
    const { apiKey } = this.db.prisma;
    const where = { id: toStorable(id.trim()) };
    await apiKey.updateMany({
      where: { ...where, revokedAt: null },
      data: { revokedAt: new Date() },
    });
    const key = await apiKey.findUnique({ where });
    if (key) return toKey(key);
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

  /** In SQL, since every request pays for it, and the Prisma client takes twice as long. */
  private async findAll(hashes: readonly string[]): Promise<(Key | undefined)[]> {
    const rows = await this.db.lookUp<ApiKey>(sql`
      SELECT id, hash, role, name, sources, created_at AS "createdAt", created_by AS "createdBy",
             expires_at AS "expiresAt", revoked_at AS "revokedAt"
      FROM api_key WHERE hash = ANY(${hashes})`);
    const keys = new Map(rows.map((row) => [row.hash, toKey(row)]));
    return hashes.map((hash) => keys.get(hash));
  }
}

function toKey(row: ApiKey): Key {
  const { id, role, name, createdAt, createdBy, expiresAt, revokedAt } = row;
  const sources = row.sources.length > 0 ? row.sources : null;
  return { id, role, name, sources, createdAt, createdBy, expiresAt, revokedAt };
}

function checkKeyRequest({ role, name, sources, expiresAt }: KeyRequest): KeyRequest {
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
