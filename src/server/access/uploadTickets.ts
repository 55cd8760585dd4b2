import { hash, randomBytes } from 'node:crypto';
import type { Queryable } from '../../db/Database';
import { sql } from '../../db/sql';
import { UserError } from '../../model/errors';
import { keyIdOf } from './Authenticator';

export interface Ticket {
  source: string;
  filename?: string | null;
  /** Who prepared the upload. */
  actor?: string | null;
}

/**
 * Tickets live in the database and go by its clock, so that any server can redeem them. A ticket
 * expires with its key at the latest.
 */
export async function issueTicket(
  db: Queryable,
  { source, filename, actor }: Ticket,
  seconds: number,
): Promise<{ token: string; expiresAt: Date }> {
  const token = randomBytes(32).toString('base64url');
  const [{ expiresAt }] = await db.query<{ expiresAt: Date }>(sql`
    WITH expired AS (DELETE FROM upload_ticket WHERE expires_at <= now())
    INSERT INTO upload_ticket (hash, source, filename, actor, expires_at)
    VALUES (${hash('sha256', token)}, ${source}, ${filename}, ${actor},
            least(now() + make_interval(secs => ${seconds}),
                  (SELECT expires_at FROM api_key WHERE id = ${keyIdOf(actor)})))
    RETURNING expires_at AS "expiresAt"`);
  return { token, expiresAt };
}

/** Deleting it is what makes a ticket good once only, however many present it at once. */
export async function redeemTicket(db: Queryable, token: string): Promise<Ticket> {
  const [ticket] = await db.query<Ticket>(sql`
    DELETE FROM upload_ticket WHERE hash = ${hash('sha256', token)} AND expires_at > now()
    RETURNING source, filename, actor`);
  if (!ticket) throw refusal('This upload URL has expired, has been used or is not valid.');
  const keyId = keyIdOf(ticket.actor);
  if (keyId && !(await isInForce(db, keyId))) {
    throw refusal('The key that prepared this upload URL has been revoked or has expired.');
  }
  return ticket;
}

async function isInForce(db: Queryable, keyId: string): Promise<boolean> {
  const keys = await db.query(sql`
    SELECT FROM api_key
    WHERE id = ${keyId} AND revoked_at IS NULL AND (expires_at IS NULL OR expires_at > now())`);
  return keys.length > 0;
}

function refusal(reason: string): UserError {
  return new UserError(`${reason} Prepare another.`, 'FORBIDDEN');
}
