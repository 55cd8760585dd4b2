import { type ChangeEvent, type ReactNode, useRef } from 'react';
import { changeParams, useParams } from '../shell/address';

/** Shows local time. The address holds UTC, so that it means the same to everybody. */
export function DateControl(): ReactNode {
  const { asOf } = useParams();
  const input = useRef<HTMLInputElement>(null);
  const change = ({ target }: ChangeEvent<HTMLInputElement>): void => {
    if (target.value && target.validity.valid)
      changeParams({ asOf: new Date(target.value).toISOString() });
  };
  const backToNow = (): void => {
    input.current!.value = inLocalTime(new Date());
    changeParams({ asOf: null });
  };
  return (
    <>
      <label className="row muted">
        As of
        <input
          ref={input}
          type="datetime-local"
          className={asOf && 'past'}
          min="1970-01-01T00:00"
          max="9999-01-01T00:00"
          step="any"
          defaultValue={inLocalTime(asOf ? new Date(asOf) : new Date())}
          onChange={change}
        />
      </label>
      {asOf && <button onClick={backToNow}>Back to now</button>}
    </>
  );
}

function inLocalTime(time: Date): string {
  const shifted = new Date(time.getTime() - time.getTimezoneOffset() * 60_000);
  // Null for a time that is not valid, of which the server will tell.
  return shifted.toJSON()?.slice(0, 16) ?? '';
}
