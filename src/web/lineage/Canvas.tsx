import {
  Background,
  Controls,
  EdgeLabelRenderer,
  type EdgeProps,
  MiniMap,
  Panel,
  ReactFlow,
  useReactFlow,
} from '@xyflow/react';
import { type ReactNode, useMemo, useState } from 'react';
import { FAMILIES, type Family, familyOf } from '../parts/familyOf';
import { CardNode, MoreNode } from './CardNode';
import { type ArrowEdge, type BoxNode, layOut } from './layOut';
import type { Picture } from './Picture';
import { useCamera } from './useCamera';
import '@xyflow/react/base.css';

const NODE_TYPES = { card: CardNode, more: MoreNode };
const EDGE_TYPES = { arrow: ArrowLine };
const MANY_BOXES = 30;

export function Canvas({ picture, root }: { picture: Picture; root: string }): ReactNode {
  const { nodes, edges } = useMemo(() => layOut(picture), [picture]);
  const large = nodes.length > MANY_BOXES;
  const camera = useCamera(nodes, root);
  const [pointedAt, setPointedAt] = useState<string>();
  const marked = useMemo(
    () =>
      edges.map((edge) =>
        edge.source === pointedAt || edge.target === pointedAt
          ? { ...edge, className: 'near' }
          : edge,
      ),
    [edges, pointedAt],
  );
  return (
    <>
      <div className="pane" data-large={large} {...camera}>
        <ReactFlow
          aria-label="Lineage picture"
          nodes={nodes}
          edges={marked}
          nodeTypes={NODE_TYPES}
          edgeTypes={EDGE_TYPES}
          minZoom={0.05}
          maxZoom={1.75}
          nodesDraggable={false}
          nodesConnectable={false}
          nodesFocusable={false}
          edgesFocusable={false}
          elementsSelectable={false}
          zoomOnDoubleClick={false}
          panActivationKeyCode={null}
          deleteKeyCode={null}
          onNodeMouseEnter={(_event, { id }) => setPointedAt(id)}
          onNodeMouseLeave={() => setPointedAt(undefined)}
        >
          <Background gap={20} />
          {large && <CardFinder nodes={nodes} onFound={setPointedAt} />}
          <Controls showInteractive={false} />
          {large && (
            <MiniMap pannable zoomable nodeColor={colourOf} style={{ width: 160, height: 110 }} />
          )}
        </ReactFlow>
      </div>
      <Legend picture={picture} />
    </>
  );
}

function colourOf({ data }: BoxNode): string {
  return `var(--${data.kind === 'card' && !data.dimmed ? familyOf(data.card.type).family : 'line'})`;
}

function ArrowLine({ data }: EdgeProps<ArrowEdge>): ReactNode {
  const { kind, dimmed, label, path, head, labelAt } = data!;
  return (
    <g className={`arrow ${kind}`} data-dimmed={dimmed}>
      <path d={path} />
      <path d={head} className="head" />
      {label && (
        <EdgeLabelRenderer>
          <span className="clause" style={{ left: labelAt.x, top: labelAt.y }}>
            {label}
          </span>
        </EdgeLabelRenderer>
      )}
    </g>
  );
}

interface CardFinderProps {
  nodes: BoxNode[];
  onFound(id: string): void;
}

/** Moves a large picture to one of its cards. */
function CardFinder({ nodes, onFound }: CardFinderProps): ReactNode {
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

const ARROWS = { field: 'Computed from', statement: 'Used by a statement or report' };

/** Explains only what is in the picture. */
function Legend({ picture: { boxes, arrows } }: { picture: Picture }): ReactNode {
  const cards = boxes.filter((box) => box.kind === 'card');
  const families = new Set(cards.map(({ card }) => familyOf(card.type).family));
  const kinds = new Set<string>(arrows.map(({ kind }) => kind));
  return (
    <footer className="legend row muted">
      {Object.entries(FAMILIES).map(
        ([family, title]) =>
          families.has(family as Family) && (
            <span key={family}>
              <i data-family={family} /> {title}
            </span>
          ),
      )}
      {Object.entries(ARROWS).map(
        ([kind, title]) =>
          kinds.has(kind) && (
            <span key={kind}>
              <svg className={`arrow ${kind}`}>
                <path d="M0,7 H24" />
              </svg>
              {title}
            </span>
          ),
      )}
      <span className="number">
        {cards.length === 1 ? '1 resource' : `${cards.length.toLocaleString()} resources`}
      </span>
    </footer>
  );
}
