import { Handle, type Node, type NodeProps, Position } from '@xyflow/react';
import { ChevronDown, ChevronUp } from 'lucide-react';
import { type ReactNode, useContext } from 'react';
import { Link } from 'wouter';
import { useVocabulary } from '../client/Vocabulary';
import { familyOf } from '../parts/familyOf';
import { ResourceIcon } from '../parts/ResourceIcon';
import { address, changeParams, useParams } from '../shell/address';
import { ActionsContext } from './ActionsContext';
import { nextLimit } from './composePicture';
import {
  type Card,
  type CardBox,
  type Direction,
  DIRECTIONS,
  type MoreBox,
  type Row,
  type Side,
} from './Picture';

const FIRST_COLUMNS = 12;

export function CardNode({ data }: NodeProps<Node<CardBox>>): ReactNode {
  const { card, isRoot, dimmed, sides, columnLimit, rows, hiddenRows } = data;
  const { uri, name, type, observed, parent, fields } = card;
  const { asOf, depth } = useParams();
  const { showColumns } = useContext(ActionsContext);
  const label = useVocabulary().label(type);
  // Tables of one name are told apart by their schema.
  const caption = type === 'table' && parent ? `${label} · ${parent.name}` : label;
  return (
    <div
      role="group"
      aria-label={name}
      aria-current={isRoot}
      className="card nopan"
      data-card={uri}
      data-family={familyOf(type).family}
      data-dimmed={dimmed}
      data-observed={observed}
    >
      <header>
        <ResourceIcon {...card} />
        <Link href={address('/resource', { uri, asOf, depth })} title={`${name}\n${uri}`}>
          {name}
        </Link>
        <small>
          <span>{observed ? caption : 'Placeholder'}</span>
          {fields.totalCount > 0 && (
            <button
              aria-label={`Columns of ${name}`}
              aria-expanded={columnLimit > 0}
              title="Columns"
              onClick={() => showColumns(uri, columnLimit ? 0 : FIRST_COLUMNS)}
            >
              {fields.totalCount} {columnLimit ? <ChevronUp /> : <ChevronDown />}
            </button>
          )}
        </small>
      </header>
      {rows.map((row) => (
        <ColumnRow key={row.uri} row={row} />
      ))}
      {hiddenRows > 0 && (
        <button className="column muted" onClick={() => showColumns(uri, Infinity)}>
          {hiddenRows.toLocaleString()} more
        </button>
      )}
      {DIRECTIONS.map((direction) => (
        <SideButton key={direction} card={card} direction={direction} side={sides[direction]} />
      ))}
      <Ends />
    </div>
  );
}

function ColumnRow({ row: { uri, name, dataType, lit, picked } }: { row: Row }): ReactNode {
  return (
    <button
      className="column"
      data-lit={lit}
      aria-label={name}
      aria-pressed={picked}
      title={[name, dataType].filter(Boolean).join('\n')}
      onClick={() => changeParams({ column: picked ? null : uri })}
    >
      <span>{name}</span>
      <small>{dataType?.toLowerCase()}</small>
    </button>
  );
}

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

interface SideButtonProps {
  card: Card;
  direction: Direction;
  side: Side;
}

/** Expands or collapses a card in one direction. */
function SideButton({ card, direction, side }: SideButtonProps): ReactNode {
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

/** React Flow draws an edge only between handles. They are not seen: the layout has each path. */
function Ends(): ReactNode {
  return (
    <>
      <Handle type="target" position={Position.Left} isConnectable={false} />
      <Handle type="source" position={Position.Right} isConnectable={false} />
    </>
  );
}
