import type { Origin } from '../../db/generated/enums';
import type { Place, Problem } from '../../model/records';
import { toStorable } from '../../model/storableText';
import { type Claim, type ClaimedEdge, type ContainerHint, toClaim } from '../records/Claim';
import type { Check, CheckedRecord, Usage } from '../records/RecordChecker';

/** Checked records as the columns of `staged_batch`: a few long strings, which are cheap to pass on. */
export interface PackedBatch {
  records: number;
  claims: PackedClaims;
  /** The scopes that the claims are in, and the place of each claim's among them. */
  scopes: ScopeName[];
  scopeIndexes: number[];
  usage: (Usage & { position: number })[];
  checks: (Check & { position: number })[];
  problems: Problem[];
  stretches: Stretch[];
  invalid: number;
  unknownTypes: string[];
}

interface ScopeName {
  origin: Origin;
  name: string;
}

export interface StagedClaim {
  position: number;
  uri: string;
  spelling?: string;
  /** Absent for an invalid record, which only counts as sent. */
  claim?: Claim;
}

/** `positions` are given for lines that were staged unread, and so have their numbers and places. */
export function packBatch(records: CheckedRecord[], positions?: number[]): PackedBatch {
  const claims = records
    .map((it, index) => claimOf(it, positions?.[index] ?? index))
    .filter((it) => it !== undefined);
  const scopes = new Map<string, ScopeName & { index: number }>();
  const scopeIndexes = claims.map(({ origin, name }) => {
    const key = `${origin} ${name}`;
    if (!scopes.has(key)) scopes.set(key, { origin, name, index: scopes.size });
    return scopes.get(key)!.index;
  });
  const batch: PackedBatch = {
    records: records.length,
    claims: packClaims(claims),
    scopes: [...scopes.values()],
    scopeIndexes,
    stretches: positions ? [] : findStretches(records.map(({ place }) => place)),
    ...{ usage: [], checks: [], problems: [], invalid: 0, unknownTypes: [] },
  };
  records.forEach(({ claim, usage, check, problems, unknownType }, index) => {
    const position = positions?.[index] ?? index;
    if (usage) batch.usage.push({ ...usage, position });
    if (check) batch.checks.push({ ...check, position });
    for (const problem of problems) batch.problems.push({ ...problem, index: position });
    if (!claim && !usage && !check?.valid) batch.invalid++;
    if (unknownType !== undefined) batch.unknownTypes.push(unknownType);
  });
  return batch;
}

function claimOf(
  { sent, claim, usage }: CheckedRecord,
  position: number,
): (StagedClaim & ScopeName) | undefined {
  if (sent) {
    const { uri, spelling, scope } = sent;
    return { position, origin: 'declared', name: scope, uri, spelling, claim };
  }
  if (!usage) return undefined;
  // Usage creates its user. With a scope for each form, a bare URI cannot erase an address.
  const user = toClaim(usage.user, { type: 'user', name: usage.email });
  const name = usage.email ? 'email' : 'uri';
  return { position, origin: 'usage', name, uri: user.uri, claim: user };
}

export type PackedClaims = ReturnType<typeof packClaims>;

/**
 * What cannot hold a line break is joined by those, which needs no escaping. An empty line is a null.
 * A column may end early, since `unnest` fills it up with nulls.
 */
// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- it would repeat the list
export function packClaims(claims: StagedClaim[]) {
  const edges: { position: number; uri: string; edge: ClaimedEdge }[] = [];
  const hints: (ContainerHint & { position: number })[] = [];
  for (const { position, uri, claim } of claims) {
    for (const edge of claim?.edges ?? []) edges.push({ position, uri, edge });
    for (const hint of claim?.hints ?? []) hints.push({ position, ...hint });
  }
  return {
    positions: lines(claims, (it) => it.position),
    uris: lines(claims, (it) => it.uri),
    spellings: column(claims, (it) => (it.spelling === it.uri ? undefined : it.spelling)),
    hashes: lines(claims, (it) => it.claim?.hash),
    bodies: lines(claims, (it) => it.claim?.body),
    parents: lines(claims, (it) => it.claim?.parent),
    fingerprints: lines(claims, (it) => it.claim?.fingerprint),

    edgePositions: lines(edges, (it) => it.position),
    edgeKinds: lines(edges, (it) => it.edge.kind),
    edgeFroms: lines(edges, (it) => (it.edge.from === it.uri ? undefined : it.edge.from)),
    edgeTos: lines(edges, (it) => (it.edge.to === it.uri ? undefined : it.edge.to)),
    edgeRoles: column(edges, (it) => it.edge.role),
    edgeOtherRoles: lines(edges, (it) => it.edge.otherRoles && JSON.stringify(it.edge.otherRoles)),
    edgeClauses: lines(edges, (it) => it.edge.clauses?.join() || undefined),
    edgeTransformations: lines(edges, (it) => it.edge.transformation),

    hintPositions: lines(hints, (it) => it.position),
    hintUris: lines(hints, (it) => it.uri),
    hintTypes: column(hints, (it) => it.type),
    hintNames: column(hints, (it) => it.name),
    hintParents: lines(hints, (it) => it.parent),
  };
}

function column<Row, Value>(rows: Row[], read: (row: Row) => Value): Value[] {
  const values = rows.map(read);
  values.length = values.findLastIndex((it) => it !== undefined) + 1;
  return values;
}

function lines<Row>(rows: Row[], read: (row: Row) => string | number | undefined): string {
  return column(rows, read).join('\n');
}

/**
 * Consecutive records of one batch that come from one file. A record's line is its index in the
 * stretch plus its shift. Shifts are equal until a line is skipped, so Postgres compresses them to
 * almost nothing.
 */
export interface Stretch {
  start: number;
  file: string;
  has_lines: boolean;
  shifts: number[];
}

export function findStretches(places: (Place | undefined)[]): Stretch[] {
  const stretches: Stretch[] = [];
  let last: Stretch | undefined;
  for (const [index, place] of places.entries()) {
    const number = place?.line ?? place?.item;
    if (!place?.file || !number) {
      last = undefined;
      continue;
    }
    const hasLines = place.line !== undefined;
    if (last?.file !== place.file || last.has_lines !== hasLines) {
      last = { start: index, file: place.file, has_lines: hasLines, shifts: [] };
      stretches.push(last);
    }
    last.shifts.push(number - last.shifts.length);
  }
  return stretches.map((it) => ({ ...it, file: toStorable(it.file) }));
}
