import { type ReactNode, useContext } from 'react';
import { ActionsContext } from './ActionsContext';
import type { Card, Direction } from './Card';
import { nextLimit } from './nextLimit';
import type { Side } from './Picture';

interface Props {
  card: Card;
  direction: Direction;
  side: Side;
}

/** Expands or collapses a card in one direction. */
export function SideButton({ card, direction, side }: Props): ReactNode {
  const { showNeighbours } = useContext(ActionsContext);
  const { open, hidden } = side;
  if (!open && hidden <= 0) return null;
  const label = `${open ? 'Collapse' : 'Expand'} ${direction} of ${card.name}`;
  return (
    <button
      className={`side ${direction}`}
      aria-label={label}
      aria-expanded={open}
      title={label}
      onClick={() => showNeighbours(card.uri, direction, open ? 0 : nextLimit(side))}
    >
      {open ? '−' : `+${hidden.toLocaleString()}`}
    </button>
  );
}
