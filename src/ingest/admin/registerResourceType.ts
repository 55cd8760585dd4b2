import type { Transaction } from '../../db/Database';
import { sql } from '../../db/sql';
import { isReservedType } from '../../model/builtInTypes';
import { didYouMean, quote, UserError } from '../../model/errors';
import { FIELD_KINDS, type Kind, KINDS } from '../../model/kinds';
import { limits } from '../../model/limits';
import { nextRevision } from '../apply/nextRevision';
import { writeColumns } from '../apply/writeResources';
import { followEdgeEdits } from '../edits/followEdgeEdits';
import { queueReaders } from '../infer/queueAnalysis';
import { settleWithoutRun } from '../infer/settleInference';
import type { Ingest } from '../Ingest';
import { cleanJson } from '../records/cleanJson';

export interface TypeRegistration {
  type: string;
  displayNameSingular?: string | null;
  displayNamePlural?: string | null;
  description?: string | null;
  fieldLike?: boolean | null;
  normalizedType?: string | null;
}

const TYPE_NAME = /^[\p{L}\p{N}][\p{L}\p{N}_.-]*$/u;
const NAMED_LIKE_A_FIELD = /_(column|field|dimension|measure|metric)$/;

/** Registers a custom type, or changes what is given of one that is registered already. */
export async function registerResourceType(
  ingest: Ingest,
  {
    type,
    fieldLike,
    normalizedType,
    displayNameSingular,
    displayNamePlural,
    description,
  }: TypeRegistration,
): Promise<void> {
  if (isReservedType(type)) {
    throw new UserError(`The type ${quote(type)} is built in, and needs no registration.`);
  }
  if (!TYPE_NAME.test(type) || type.length > limits.nameLength) {
    throw new UserError(
      `A type is up to ${limits.nameLength} letters, digits, underscores, dots and hyphens, ` +
        `such as "campaign_view", but this is ${quote(type)}.`,
    );
  }
  if (typeof normalizedType === 'string' && !KINDS.includes(normalizedType as Kind)) {
    const hint = didYouMean(normalizedType, KINDS) || ` There are: ${KINDS.join(', ')}.`;
    throw new UserError(`There is no normalized type ${quote(normalizedType)}.${hint}`);
  }
  const labels = cleanJson({ displayNameSingular, displayNamePlural, description, normalizedType });
  const queued = await ingest.db.write(async (tx) => {
    const [stored] = await tx.query<Required<TypeRegistration>>(sql`
      SELECT display_name_singular AS "displayNameSingular", display_name_plural AS "displayNamePlural",
             description, field_like AS "fieldLike", normalized_type AS "normalizedType"
      FROM resource_type WHERE type = ${type}`);
    const label = (name: keyof typeof labels): string | null =>
      labels[name] === undefined ? (stored?.[name] ?? null) : labels[name];
    const looksLikeField = normalizedType
      ? FIELD_KINDS.includes(normalizedType)
      : NAMED_LIKE_A_FIELD.test(type);
    const isField = fieldLike ?? stored?.fieldLike ?? looksLikeField;
    await tx.execute(sql`DELETE FROM resource_type WHERE type = ${type}`);
    await tx.execute(sql`
      INSERT INTO resource_type
        (type, display_name_singular, display_name_plural, description, field_like, normalized_type)
      VALUES (${type}, ${label('displayNameSingular')}, ${label('displayNamePlural')},
              ${label('description')}, ${isField}, ${label('normalizedType')})`);
    const revision = await nextRevision(tx);
    if (isField !== stored?.fieldLike || label('normalizedType') !== stored.normalizedType) {
      // Servers hold the kind of each resource in memory.
      await tx.execute(
        sql`UPDATE resource SET changed_revision = ${revision.number} WHERE type = ${type}`,
      );
    }
    if (isField === (stored?.fieldLike ?? false)) return 0;
    await followEdgeEdits(tx, revision);
    return reclassify(tx, type);
  });
  if (queued > 0) await settleWithoutRun(ingest);
}

/** Makes the stored resources of a type columns, or no columns. Returns how many views that queued. */
async function reclassify(tx: Transaction, type: string): Promise<number> {
  const ofType = sql`FROM resource WHERE type = ${type} AND observed`;
  await writeColumns(tx, sql`SELECT id ${ofType}`, sql`SELECT id, properties ${ofType}`);
  return queueReaders(tx, sql`SELECT DISTINCT unnest(ARRAY[id, parent_id]) AS id ${ofType}`, []);
}
