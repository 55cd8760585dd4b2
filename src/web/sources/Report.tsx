import type { ReactNode } from 'react';
import { gql, type ResultOf } from '../../client/gql';
import { Badge } from '../parts/Badge';

export const TALLIES = [
  'received',
  'created',
  'updated',
  'unchanged',
  'removed',
  'invalid',
] as const;

export const REPORT = gql(`
  fragment Report on Run {
    id source { name } status dryRun startedAt
    received created updated unchanged removed invalid
    problems(first: 0) { totalCount }
  }`);

type Report = ResultOf<typeof REPORT>;

export function RunStatus({ run }: { run: Report }): ReactNode {
  return (
    <span className="nowrap">
      <Badge value={run.status} /> {run.dryRun && <Badge value="dry run" />}
    </span>
  );
}
