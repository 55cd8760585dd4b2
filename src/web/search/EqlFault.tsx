import type { ReactNode } from 'react';
import type { ApiError } from '../client/request';

/** The query, marked where the server says that it goes wrong. */
export function EqlFault({ eql, error }: { eql: string; error: ApiError }): ReactNode {
  const { line = 1, column = 1 } = error.extensions;
  const characters = [...(eql.split('\n')[line - 1] ?? '')];
  const [, word, rest] = /^(\S*)(.*)$/s.exec(characters.slice(column - 1).join(''))!;
  return (
    <div role="alert" className="failure eql-fault">
      <code>
        {characters.slice(0, column - 1).join('')}
        <mark>{word || ' '}</mark>
        {rest}
      </code>
      {error.message}
    </div>
  );
}
