import { Fragment, type ReactNode } from 'react';

/** Wraps after its dots. */
export function Uri({ uri }: { uri: string }): ReactNode {
  return (
    <code>
      {uri.split(/(?<=\.)/).map((part, index) => (
        <Fragment key={index}>
          {part}
          <wbr />
        </Fragment>
      ))}
    </code>
  );
}
