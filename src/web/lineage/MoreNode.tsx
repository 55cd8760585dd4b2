import type { Node, NodeProps } from '@xyflow/react';
import { type ReactNode, useContext } from 'react';
import { ActionsContext } from './ActionsContext';
import { Ends } from './Ends';
import { nextLimit } from './nextLimit';
import type { MoreBox } from './Picture';

export function MoreNode({
  data: { card, direction, side, dimmed },
}: NodeProps<Node<MoreBox>>): ReactNode {
  const { showNeighbours } = useContext(ActionsContext);
  return (
    <div className="more nopan" data-card={card.uri} data-dimmed={dimmed}>
      <button
        title={`Show more ${direction} of ${card.name}`}
        onClick={() => showNeighbours(card.uri, direction, nextLimit(side))}
      >
        {side.hidden.toLocaleString()} more
      </button>
      <Ends />
    </div>
  );
}
