/** What a source uploads. Connectors produce these, as any user can. */
export type UploadRecord = Observation | UsageRecord | CheckRecord;

export interface Observation {
  uri: string;
  /** A part of the source that is refreshed on its own. Left out, the default scope. */
  scope?: string;
  properties: { type: string; name: string } & Properties;
  relationships?: Partial<Record<RelationshipName, RelationshipEntry[]>>;
}

export interface UsageRecord {
  /** A URI or an email address. */
  user: string;
  resource: string;
  /** ISO 8601. */
  at: string;
  count?: number;
}

/** A test, a run or a measurement of a resource. Without `at`, it only says that the check exists. */
export interface CheckRecord {
  /** Its name. With the resource and the scope, this tells it from the source's other checks. */
  check: string;
  resource: string;
  scope?: string;
  /** Left out of a result that only measures something. */
  health?: Health;
  /** When the result came about, in ISO 8601. */
  at?: string;
  message?: string;
}

/** From best to worst. */
export const HEALTHS = ['ok', 'warning', 'failing'] as const;

export type Health = (typeof HEALTHS)[number];

export type Properties = Record<string, unknown>;

export type RelationshipEntry =
  string | { uri: string; role?: string; clauses?: SqlClause[]; transformation?: Transformation };

/** Edges run from upstream to downstream, from definer to defined, and from member to group. */
export type EdgeKind = 'lineage' | 'field' | 'definition' | 'membership';

/** The edge that each key of `relationships` makes, and which end of it the entry is. */
export const RELATIONSHIPS = {
  upstream: { kind: 'lineage', end: 'from' },
  upstream_fields: { kind: 'field', end: 'from' },
  definers: { kind: 'definition', end: 'from' },
  defines: { kind: 'definition', end: 'to' },
  members: { kind: 'membership', end: 'from' },
  groups: { kind: 'membership', end: 'to' },
} as const satisfies Record<string, { kind: EdgeKind; end: 'from' | 'to' }>;

export type RelationshipName = keyof typeof RELATIONSHIPS;

export const SQL_CLAUSES = [
  'SELECT',
  'JOIN',
  'WHERE',
  'GROUP_BY',
  'HAVING',
  'QUALIFY',
  'ORDER_BY',
  'WINDOW',
  'CONDITIONAL',
] as const;

export type SqlClause = (typeof SQL_CLAUSES)[number];

/**
 * How a field-level edge treats a value, weakest first. Where a value takes several ways between two
 * fields, the strongest counts, so one way that lets the value through outweighs any that do not.
 */
export const TRANSFORMATIONS = ['INDIRECT', 'IDENTITY', 'TRANSFORMATION', 'AGGREGATION'] as const;

export type Transformation = (typeof TRANSFORMATIONS)[number];

export function strongestOf(ways: (Transformation | undefined)[]): Transformation | undefined {
  return TRANSFORMATIONS.findLast((it) => ways.includes(it));
}

/** Two steps of one path together. A value that either step holds back does not get through. */
export function alongPath(first: Transformation, second: Transformation): Transformation {
  if (first === 'INDIRECT' || second === 'INDIRECT') return 'INDIRECT';
  return TRANSFORMATIONS.indexOf(first) > TRANSFORMATIONS.indexOf(second) ? first : second;
}

export const DEFAULT_SCOPE = '';

/** The tables that an uploader has read, to be looked for in some scopes of a source. */
export interface ScopeComparison {
  source: string;
  scopes: string[];
  tables: string[];
  /** Those of `tables` that it defines, and does not only write to. */
  defined: string[];
}

export interface ScopeOverlap {
  scope: string;
  tables: number;
  sharedTables: number;
  defined: number;
  sharedDefined: number;
}

export interface Problem {
  severity: 'ERROR' | 'WARNING';
  /** Stable, in upper snake case. */
  code: string;
  message: string;
  /** The record's position in the upload, from 0. */
  index?: number;
  /** As the user named it to the uploader. */
  file?: string;
  /** The record's line in that file, or else in a JSON Lines upload, from 1. */
  line?: number;
  uri?: string;
}

/** Where a record stood. */
export interface Place {
  /** The file that the uploader read it from, as the user named it. */
  file?: string;
  /** Its line in that file, or else in the upload, from 1. */
  line?: number;
  /** Instead of a line: its position among the values of a JSON file, from 1. */
  item?: number;
}

/** A record as it arrives, not yet checked. */
export interface IncomingRecord extends Place {
  value?: unknown;
  /** In place of the value: a line of JSON that has yet to be parsed. */
  json?: string;
  /** Why it could not be read. */
  fault?: string;
  /** The code of that fault. Left out, its line is not JSON. */
  faultCode?: 'INVALID_USAGE';
}
