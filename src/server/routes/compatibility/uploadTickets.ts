import { hash, randomBytes } from 'node:crypto';
import type { Queryable } from '../../../db/Database';
import { sql } from '../../../db/sql';
import { UserError } from '../../../model/errors';

export interface Ticket {
  source: string;
  filename?: string | null;
  /** Who prepared the upload. */
  actor?: string | null;
}

/** Tickets live in the database and go by its clock, so that any server can redeem them. */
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
            now() + make_interval(secs => ${seconds}))
    RETURNING expires_at AS "expiresAt"`);
  return { token, expiresAt };
}

/** Deleting it is what makes a ticket good once only, however many present it at once. */
export async function redeemTicket(db: Queryable, token: string): Promise<Ticket> {
  const [ticket] = await db.query<Ticket>(sql`
    DELETE FROM upload_ticket WHERE hash = ${hash('sha256', token)} AND expires_at > now()
    RETURNING source, filename, actor`);
  if (ticket) return ticket;
  const message = 'This upload URL has expired, has been used or is not valid. Prepare another.';
  throw new UserError(message, 'FORBIDDEN');
}
