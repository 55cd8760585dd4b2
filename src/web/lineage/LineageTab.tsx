import { type ReactNode, useState } from 'react';
import { useVocabulary } from '../client/Vocabulary';
import { Choice } from '../parts/Choice';
import type { Headline } from '../resource/ResourceHeader';
import { changeParams, useParams } from '../shell/address';
import { DateControl } from './DateControl';
import { isRow } from './isRow';
import { LineageView } from './LineageView';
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
