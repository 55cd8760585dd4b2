import type { z } from 'zod';
import { FAULTS_NAMED } from '../../model/checkedList';
import { didYouMean, quote, UserError } from '../../model/errors';
import { limits } from '../../model/limits';
import { contentOf } from '../../model/parse';
import { atPlace } from '../../model/places';
import { isObject } from '../../model/properties';
import {
  DEFAULT_SCOPE,
  type EdgeKind,
  type Health,
  type IncomingRecord,
  type Place,
  type Problem,
  type RelationshipName,
  RELATIONSHIPS,
} from '../../model/records';
import { toStorable } from '../../model/storableText';
import { userUri } from '../../model/uri';
import { type Claim, type ClaimedEdge, type ContainerHint, toClaim } from './Claim';
import { cleanJson } from './cleanJson';
import {
  describeIssue,
  type ParsedObservation,
  type RecordSchemas,
  recordSchemas,
  scopeSchema,
  withoutNulls,
  wordIssue,
} from './recordSchemas';
import type { UploadRules } from './UploadRules';

/** All that follows from one record. An invalid one has an error among its problems. */
export interface CheckedRecord {
  problems: Problem[];
  /** Present whenever the URI is readable: an invalid observation still counts as sent. */
  sent?: { uri: string; scope: string; spelling: string };
  claim?: Claim;
  usage?: Usage;
  /** Present whenever its name and resource are readable. */
  check?: Check;
  unknownType?: string;
  place?: Place;
}

export interface Usage {
  user: string;
  /** Where the user was given as an address. */
  email?: string;
  resource: string;
  at: Date;
  count: number;
}

export interface Check {
  /** An invalid check only counts as sent. */
  valid: boolean;
  uri: string;
  scope: string;
  name: string;
  health?: Health;
  at?: Date;
  message?: string;
}

const EMAIL = /^[^\s@]+@[^\s@]+$/;

/** Checks untrusted records against the rules of one source. */
export class RecordChecker {
  private readonly schemas: RecordSchemas;

  constructor(private readonly rules: UploadRules) {
    this.schemas = recordSchemas(rules);
  }

  /** Each problem is led by the record's place. */
  checkIncoming(record: IncomingRecord): CheckedRecord {
    const { faultCode = 'INVALID_JSON', file, line, item } = record;
    const { value, fault } = contentOf(record);
    const checked: CheckedRecord = fault
      ? { problems: [{ severity: 'ERROR', code: faultCode, message: fault }] }
      : this.check(value);
    const place = { file, line, item };
    checked.place = place;
    checked.problems = checked.problems.map((problem) => atPlace(problem, place));
    return checked;
  }

  check(untrusted: unknown): CheckedRecord {
    const record = withoutNulls(untrusted);
    if (isObject(record) && !('uri' in record) && 'check' in record) return this.readCheck(record);
    const isUsage =
      isObject(record) && !('uri' in record) && ('user' in record || 'resource' in record);
    try {
      return isUsage ? this.checkUsage(record) : this.checkObservation(record);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      const invalid = isUsage ? 'INVALID_USAGE' : 'INVALID_OBSERVATION';
      const code = error.code === 'BAD_USER_INPUT' ? invalid : error.code;
      return this.refuse(record, code, error.message);
    }
  }

  private checkObservation(record: unknown): CheckedRecord {
    const parsed = parse(this.schemas.observation, record);
    const observation = cleanJson(parsed);
    const { uri, scope, properties } = observation;
    const type = this.rules.types.get(properties.type);
    if (!type) return this.refuseType(record, properties.type);

    const problems: Problem[] = [];
    const warn = (code: string, message: string): void => {
      problems.push({ severity: 'WARNING', code, message, uri });
    };
    if (observation !== parsed) {
      warn('TEXT_REPLACED', 'NUL or a lone surrogate was replaced with U+FFFD.');
    }
    const { edges, misplaced } = statedEdges(observation, type.fieldLike ?? false);
    if (!this.rules.openProperties) {
      for (const message of misplaced) warn('MISPLACED_LINEAGE', message);
      if (properties.type === 'column') properties.upstream_fields = undefined;
    }
    properties.parent_container ??= properties.container_chain?.[0]?.uri;
    properties.tags &&= [...new Set(properties.tags)];

    const claim = toClaim(uri, properties, edges, containerHints(observation));
    if (Buffer.byteLength(claim.body) > limits.recordBytes) {
      const message = `The record is larger than the limit of ${limits.recordBytes} bytes.`;
      throw new UserError(message, 'RECORD_TOO_LARGE');
    }
    return { problems, sent: { uri, scope, spelling: (record as { uri: string }).uri }, claim };
  }

  private checkUsage(record: unknown): CheckedRecord {
    const usage = parse(this.schemas.usage, record);
    const email = EMAIL.test(usage.user.trim()) ? usage.user.trim() : undefined;
    const user = parse(this.schemas.uri, email ? userUri(email) : usage.user, 'user');
    return { problems: [], usage: { ...usage, user, email } };
  }

  private readCheck(record: Record<string, unknown>): CheckedRecord {
    try {
      const { check, resource, message, ...rest } = parse(this.schemas.check, record);
      const texts = { name: toStorable(check), message: message && toStorable(message) };
      return { problems: [], check: { valid: true, uri: resource, ...texts, ...rest } };
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      const named = { uri: record.resource, scope: record.scope };
      const { problems, sent } = this.refuse(named, 'INVALID_CHECK', error.message);
      if (!sent || typeof record.check !== 'string') return { problems };
      const name = toStorable(record.check.slice(0, limits.checkTextLength));
      return { problems, check: { valid: false, uri: sent.uri, scope: sent.scope, name } };
    }
  }

  private refuseType(record: unknown, type: string): CheckedRecord {
    const remedy = didYouMean(type, this.rules.types.keys()) || ' Register it first.';
    const message = `The type ${quote(type)} is neither built in nor registered.${remedy}`;
    const unknownType = type.slice(0, limits.nameLength).toWellFormed();
    return { ...this.refuse(record, 'UNKNOWN_TYPE', message), unknownType };
  }

  private refuse(record: unknown, code: string, message: string): CheckedRecord {
    const fields = isObject(record) ? record : {};
    const uri = this.schemas.uri.safeParse(fields.uri).data;
    const scope = scopeSchema.safeParse(fields.scope).data ?? DEFAULT_SCOPE;
    return {
      problems: [{ severity: 'ERROR', code, message, uri }],
      sent: uri === undefined ? undefined : { uri, scope, spelling: uri },
    };
  }
}

function parse<Output>(schema: z.ZodType<Output>, value: unknown, field?: string): Output {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  // Wording slows every parse down, so only a failure is parsed with it.
  const { issues } = schema.safeParse(value, { error: wordIssue }).error!;
  const sentences = issues
    .slice(0, FAULTS_NAMED)
    .map((issue) => describeIssue(field ? { ...issue, path: [field] } : issue));
  throw new UserError(sentences.join(' '));
}

const LINEAGE_PROPERTIES = [
  'explicit_additional_dependencies',
  'table_dependencies',
  'upstream_fields',
] as const;

type LineageProperty = (typeof LINEAGE_PROPERTIES)[number];

interface StatedEdges {
  edges: ClaimedEdge[];
  /** One message for each lineage property that makes no edge on this type. */
  misplaced: string[];
}

/** The edges that an observation's lineage properties and relationships state. */
function statedEdges(
  { uri, properties, relationships = {} }: ParsedObservation,
  fieldLike: boolean,
): StatedEdges {
  const stated: StatedEdges = { edges: [], misplaced: [] };
  const kinds = edgeKindsOn(properties.type, fieldLike);
  for (const property of LINEAGE_PROPERTIES) {
    const kind = kinds[property];
    const upstreams = properties[property] ?? [];
    if (kind) for (const from of upstreams) stated.edges.push({ kind, from, to: uri });
    else if (upstreams.length > 0) stated.misplaced.push(advice(property, properties.type, kinds));
  }
  for (const [name, entries = []] of Object.entries(relationships)) {
    const { kind, end } = RELATIONSHIPS[name as RelationshipName];
    for (const { uri: other, role, clauses, transformation } of entries) {
      const [from, to] = end === 'from' ? [other, uri] : [uri, other];
      stated.edges.push({ kind, from, to, role, clauses, transformation });
    }
  }
  return stated;
}

type EdgeKinds = Partial<Record<LineageProperty, EdgeKind>>;

function edgeKindsOn(type: string, fieldLike: boolean): EdgeKinds {
  if (type === 'table') return { explicit_additional_dependencies: 'lineage' };
  if (type === 'column') return { explicit_additional_dependencies: 'field' };
  if (fieldLike) return { table_dependencies: 'lineage', upstream_fields: 'field' };
  return { table_dependencies: 'lineage' };
}

function advice(property: LineageProperty, type: string, kinds: EdgeKinds): string {
  const right = Object.keys(kinds).map((name) => `"${name}"`);
  if (property === 'upstream_fields' && type !== 'column') {
    right.push('"relationships.upstream_fields" for the fields that it reads');
  }
  return `"${property}" makes no lineage on the type "${type}". Use ${right.join(', or ')}.`;
}

/** What an observation says of its containers. It stands in until they are observed themselves. */
function containerHints({ properties }: ParsedObservation): ContainerHint[] {
  const { container_chain: chain, parent_container: parent, parent_container_name } = properties;
  if (!chain && !parent_container_name) return [];

  const hints = new Map<string, ContainerHint>();
  chain?.forEach(({ uri, name, native_type, normalized_type }, position) => {
    const type = normalized_type || native_type || undefined;
    const hint = { uri, type, name: name || undefined, parent: chain[position + 1]?.uri };
    if (!hints.has(uri)) hints.set(uri, hint);
  });
  if (parent && parent_container_name) {
    hints.set(parent, { ...hints.get(parent), uri: parent, name: parent_container_name });
  }
  return [...hints.values()];
}
