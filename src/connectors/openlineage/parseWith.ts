import type { z } from 'zod';
import { quote } from '../../model/errors';

export type Parsed<Value> = { data: Value; fault?: never } | { data?: never; fault: string };

/** The value, or its first fault as a sentence such as `"job.name" is required.` */
export function parseWith<Value>(schema: z.ZodType<Value>, value: unknown): Parsed<Value> {
  const { data, error } = schema.safeParse(value, { error: wordIssue });
  if (!error) return { data };
  const [{ path, message }] = error.issues;
  return { fault: `${path.length > 0 ? quote(path.join('.')) : 'It'} ${message}.` };
}

function wordIssue(issue: z.core.$ZodRawIssue): string {
  if (issue.input === undefined) return 'is required';
  if (issue.code === 'invalid_type') return `must be a JSON ${issue.expected}`;
  return issue.code === 'too_big' ? `is longer than the limit of ${issue.maximum}` : 'is not valid';
}
