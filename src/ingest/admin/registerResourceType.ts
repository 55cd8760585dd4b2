import { BUILT_IN_TYPES, UNKNOWN_TYPE } from '../../model/builtInTypes';
import { quote, UserError } from '../../model/errors';
import { limits } from '../../model/limits';
import { nextRevision } from '../apply/nextRevision';
import type { Ingest } from '../Ingest';
import { cleanJson } from '../records/cleanJson';

export interface TypeRegistration {
  type: string;
  displayNameSingular?: string | null;
  displayNamePlural?: string | null;
  description?: string | null;
  fieldLike?: boolean | null;
}

const TYPE_NAME = /^[\p{L}\p{N}][\p{L}\p{N}_.-]*$/u;
const NAMED_LIKE_A_FIELD = /_(column|field|dimension|measure|metric)$/;

/** Registers a custom type, or changes what is given of one that is registered already. */
export async function registerResourceType(
  { db }: Ingest,
  { type, fieldLike, displayNameSingular, displayNamePlural, description }: TypeRegistration,
): Promise<void> {
  if (BUILT_IN_TYPES.has(type) || type === UNKNOWN_TYPE) {
    throw new UserError(`The type ${quote(type)} is built in, and needs no registration.`);
  }
  if (!TYPE_NAME.test(type) || type.length > limits.nameLength) {
    throw new UserError(
      `A type is up to ${limits.nameLength} letters, digits, underscores, dots and hyphens, ` +
        `such as "campaign_view", but this is ${quote(type)}.`,
    );
  }
  const labels = cleanJson({ displayNameSingular, displayNamePlural, description });
  await db.prisma.resourceType.upsert({
    where: { type },
    create: { type, ...labels, fieldLike: fieldLike ?? NAMED_LIKE_A_FIELD.test(type) },
    update: { ...labels, fieldLike: fieldLike ?? undefined },
  });
  // Reads depend on which types are field-like, so a replica must first catch up with this too.
  await db.write(nextRevision);
}
