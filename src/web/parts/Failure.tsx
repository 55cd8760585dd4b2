import type { ReactNode } from 'react';

export function Failure({ error, retry }: { error: Error; retry?: () => void }): ReactNode {
  return (
    <p role="alert" className="failure">
      {error.message}
      {retry && <button onClick={retry}>Try again</button>}
    </p>
  );
}
