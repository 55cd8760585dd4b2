import type { ReactNode } from 'react';
import { Badge } from '../parts/Badge';

export const TALLIES = [
  'received',
  'created',
  'updated',
  'unchanged',
  'removed',
  'invalid',
] as const;

export interface Report extends Record<(typeof TALLIES)[number], number> {
  id: string;
  source: { name: string };
  status: string;
  dryRun: boolean;
  startedAt: string;
  problems: { totalCount: number };
}

export const REPORT = `
  fragment Report on Run {
    id source { name } status dryRun startedAt
    received created updated unchanged removed invalid
    problems(first: 0) { totalCount }
  }`;

export function RunStatus({ run }: { run: Report }): ReactNode {
  return (
    <span className="nowrap">
      <Badge value={run.status} /> {run.dryRun && <Badge value="dry run" />}
    </span>
  );
}
