import type { z } from 'zod';
import { userUri } from '../../model/buildUri';
import { quote, UserError } from '../../model/errors';
import { limits } from '../../model/limits';
import { DEFAULT_SCOPE, type Place, type Problem } from '../../model/records';
import { isObject } from '../../model/shapes';
import { didYouMean } from '../../model/suggest';
import { type Claim, toClaim } from './Claim';
import { cleanJson } from './cleanJson';
import { containerHints } from './containerHints';
import { describeIssue, wordIssue } from './describeIssue';
import { type RecordSchemas, recordSchemas, scopeSchema, withoutNulls } from './recordSchemas';
import { statedEdges } from './statedEdges';
import type { UploadRules } from './UploadRules';

/** All that follows from one record. An invalid one has an error among its problems. */
export interface CheckedRecord {
  problems: Problem[];
  /** Present whenever the URI is readable: an invalid observation still counts as sent. */
  sent?: { uri: string; scope: string; spelling: string };
  claim?: Claim;
  usage?: Usage;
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

const EMAIL = /^[^\s@]+@[^\s@]+$/;

/** Checks untrusted records against the rules of one source. */
export class RecordChecker {
  private readonly schemas: RecordSchemas;

  constructor(private readonly rules: UploadRules) {
    this.schemas = recordSchemas(rules);
  }

  check(untrusted: unknown): CheckedRecord {
    const record = withoutNulls(untrusted);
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
    .slice(0, 5)
    .map((issue) => describeIssue(field ? { ...issue, path: [field] } : issue));
  throw new UserError(sentences.join(' '));
}
