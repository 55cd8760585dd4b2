import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { address } from '../shell/address';

const EXAMPLES = {
  'Tables that feed no dashboard': 'type = "table" and not has downstream(type ~ "dashboard")',
  'Tables without a description': 'type = "table" and description is null',
  'Used in the last 30 days': 'has user(true, -30d)',
  Placeholders: 'observed is false',
};

export function EqlExamples(): ReactNode {
  return (
    <p className="row muted">
      Press Enter to run a query, or try
      {Object.entries(EXAMPLES).map(([title, q]) => (
        <Link key={title} href={address('/', { mode: 'eql', q })} title={q} className="tag">
          {title}
        </Link>
      ))}
    </p>
  );
}
