import { type ChangeEvent, type ReactNode, useRef, useState } from 'react';
import { useVocabulary } from '../client/Vocabulary';
import { Choice } from '../parts/Choice';
import type { Headline } from '../resource/ResourceHeader';
import { changeParams, useParams } from '../shell/address';
import { LineageView } from './LineageView';
import { isRow } from './Picture';
import './lineage.css';

const DEFAULT_DEPTH = 2;
const DEPTHS: [number, string][] = [
  [1, '1'],
  [2, '2'],
  [3, '3'],
  [4, '4'],
  [-1, 'All'],
];

export function LineageTab({ resource }: { resource: Headline }): ReactNode {
  const params = useParams();
  const vocabulary = useVocabulary();
  const [resets, setResets] = useState(0);
  const [parent] = resource.containerChain;
  const start = {
    root: isRow(resource, parent, vocabulary) ? parent.uri : resource.uri,
    depth: Number(params.depth) || DEFAULT_DEPTH,
    asOf: params.asOf,
  };
  const ownColumn = vocabulary.isField(resource.type) ? resource.uri : undefined;
  const reset = (): void => {
    changeParams({ column: null });
    setResets(resets + 1);
  };
  return (
    <div className="lineage">
      <div className="toolbar row">
        <span className="muted">Hops</span>
        <Choice
          label="Hops"
          options={DEPTHS}
          value={start.depth}
          onChange={(depth) => changeParams({ depth: String(depth) })}
        />
        <DateControl />
        <button onClick={reset}>Reset</button>
      </div>
      <LineageView
        key={JSON.stringify([start, resets])}
        {...start}
        column={params.column ?? ownColumn}
      />
    </div>
  );
}

/** Shows local time. The address holds UTC, so that it means the same to everybody. */
function DateControl(): ReactNode {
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
