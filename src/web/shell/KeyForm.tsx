import { type FormEvent, type ReactNode } from 'react';
import type { ApiError } from '../client/request';
import { savedKey } from '../client/savedKey';

export function KeyForm({ refusal }: { refusal: ApiError }): ReactNode {
  const save = (event: FormEvent<HTMLFormElement>): void => {
    event.preventDefault();
    savedKey.replace((new FormData(event.currentTarget).get('key') as string).trim());
  };
  return (
    <form className="notice" onSubmit={save}>
      <h1>This server asks for a key</h1>
      <p>An administrator can make one for you. It stays in this browser until you forget it.</p>
      <pre>headwater key create --role reader</pre>
      {savedKey.get() && (
        <p role="alert" className="failure">
          {refusal.message}
        </p>
      )}
      <div className="row">
        <input
          name="key"
          type="password"
          aria-label="API key or token"
          placeholder="API key or token"
          pattern="\s*[!-~]+\s*"
          title="A key has no spaces or accented letters."
          required
          autoFocus
        />
        <button className="primary">Continue</button>
      </div>
    </form>
  );
}
