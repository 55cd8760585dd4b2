import type { z } from 'zod';
import { quote } from '../../model/errors';
import { didYouMean } from '../../model/suggest';

const KINDS: Record<string, string> = {
  string: 'a string',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'an object',
};

/** Words zod's own findings as the end of a sentence, like the messages in our schemas. */
export function wordIssue(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case 'invalid_type':
      if (issue.input === undefined) return 'is required';
      return `must be ${KINDS[issue.expected]}, but is ${describeValue(issue.input)}`;
    case 'too_big':
      return `must be at most ${issue.maximum}${issue.origin === 'string' ? ' characters' : ''}`;
    case 'too_small':
      return `must be at least ${issue.minimum}`;
    case 'invalid_value': {
      const options = issue.values.map(String);
      const suggestion = typeof issue.input === 'string' ? didYouMean(issue.input, options) : '';
      return `must be one of ${options.join(', ')}.${suggestion}`;
    }
    default:
      return undefined;
  }
}

/** For example: `"properties.tags" must be a list, but is the string "pii".` */
export function describeIssue({ path, message }: z.core.$ZodIssue): string {
  const subject = path.length > 0 ? quote(path.join('.')) : 'The record';
  return /[.?]$/.test(message) ? `${subject} ${message}` : `${subject} ${message}.`;
}

function describeValue(value: unknown): string {
  if (typeof value === 'string') return `the string ${quote(value)}`;
  if (typeof value !== 'object' || value === null) return String(value);
  return Array.isArray(value) ? 'a list' : 'an object';
}
