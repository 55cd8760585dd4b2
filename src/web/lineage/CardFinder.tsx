import { Panel, useReactFlow } from '@xyflow/react';
import type { ReactNode } from 'react';
import type { BoxNode } from './layOut';

interface Props {
  nodes: BoxNode[];
  onFound(id: string): void;
}

/** Moves a large picture to one of its cards. */
export function CardFinder({ nodes, onFound }: Props): ReactNode {
  const flow = useReactFlow();
  const cards = nodes
    .filter(({ data }) => data.kind === 'card')
    .sort((a, b) => a.data.card.name.localeCompare(b.data.card.name, undefined, { numeric: true }));
  const goTo = (id: string): void => {
    void flow.fitView({ nodes: [{ id }], maxZoom: 1 });
    onFound(id);
  };
  return (
    <Panel position="top-right">
      <select aria-label="Go to" defaultValue="" onChange={(event) => goTo(event.target.value)}>
        <option value="" disabled>
          Go to…
        </option>
        {cards.map(({ id, data }) => (
          <option key={id} value={id}>
            {data.card.name}
          </option>
        ))}
      </select>
    </Panel>
  );
}
