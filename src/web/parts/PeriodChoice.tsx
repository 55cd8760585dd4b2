import type { ReactNode } from 'react';
import { Choice } from './Choice';

const PERIODS = [14, 30, 60].map((days): [number, string] => [days, `${days} days`]);

export function PeriodChoice(props: { value: number; onChange(days: number): void }): ReactNode {
  return <Choice label="Period" options={PERIODS} {...props} />;
}
