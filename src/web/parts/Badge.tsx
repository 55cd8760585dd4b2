import type { ReactNode } from 'react';

const TONES = {
  good: ['SUCCEEDED', 'ADDED'],
  warning: ['WARNING', 'PARTIAL', 'CHANGED'],
  bad: ['FAILED', 'ERROR', 'WHOLE', 'REMOVED'],
};

/** A value of one of the API's enums, coloured by what it means. */
export function Badge({ value }: { value: string }): ReactNode {
  const [tone] = Object.entries(TONES).find(([, values]) => values.includes(value)) ?? [''];
  return <span className={`badge ${tone}`}>{value.toLowerCase()}</span>;
}
