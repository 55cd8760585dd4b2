import type { Prisma } from '../db/generated/client';
import { sql, type Sql } from '../db/sql';

/** The present, or the moment that a view of the past is of. */
interface Timeframe {
  asOf?: Date;
}

/** The condition that a row of `edge` holds in this view. */
export function edgeHolds({ asOf }: Timeframe): Sql {
  return asOf
    ? sql`valid_from <= ${asOf} AND (valid_to IS NULL OR valid_to > ${asOf})`
    : sql`closed_revision IS NULL`;
}

/** The same condition, for the Prisma client. */
export function whereEdgeHolds({ asOf }: Timeframe): Prisma.EdgeWhereInput {
  if (!asOf) return { closedRevision: null };
  return { validFrom: { lte: asOf }, OR: [{ validTo: null }, { validTo: { gt: asOf } }] };
}

/**
 * Every resource as this view sees it, with `present` for those that its containers hold. In the
 * past, one that has since stopped being observed shows its last tombstone.
 */
export function resourcesIn({ asOf }: Timeframe): Sql {
  if (!asOf) return sql`(SELECT *, retired_at IS NULL AS present FROM resource)`;
  const observedThen = sql`
    coalesce(resource.observed_since <= ${asOf}, false) OR EXISTS (
      SELECT FROM tombstone span WHERE span.resource_id = resource.id
        AND span.observed_since <= ${asOf} AND span.observed_until > ${asOf})`;
  return sql`(
    SELECT id, uri, first_observed, retired_at, type, name, parent_id, properties,
           ${observedThen} AS observed,
           ${observedThen} OR (first_observed IS NULL AND coalesce(retired_at > ${asOf}, true))
             AS present
    FROM resource
    WHERE observed OR first_observed IS NULL
    UNION ALL
    SELECT id, uri, first_observed, retired_at, last.type, last.name, last.parent_id,
           last.properties, ${observedThen}, ${observedThen}
    FROM resource JOIN tombstone last ON resource_id = id
    WHERE NOT observed AND observed_until = (
      SELECT max(observed_until) FROM tombstone WHERE resource_id = id))`;
}
