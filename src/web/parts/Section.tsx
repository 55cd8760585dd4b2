import type { ReactNode } from 'react';

interface Props {
  title: string;
  count?: number;
  /** Shown beside the title. */
  controls?: ReactNode;
  children: ReactNode;
}

export function Section({ title, count, controls, children }: Props): ReactNode {
  return (
    <section aria-label={title}>
      <header>
        <h2>
          {title} <span className="faint">{count?.toLocaleString()}</span>
        </h2>
        {controls}
      </header>
      {children}
    </section>
  );
}
