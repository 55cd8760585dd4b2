import { Background, Controls, MiniMap, ReactFlow } from '@xyflow/react';
import '@xyflow/react/base.css';
import { type ReactNode, useMemo, useState } from 'react';
import { familyOf } from '../parts/familyOf';
import { ArrowLine } from './ArrowLine';
import { CardFinder } from './CardFinder';
import { CardNode } from './CardNode';
import { type BoxNode, layOut } from './layOut';
import { Legend } from './Legend';
import { MoreNode } from './MoreNode';
import type { Picture } from './Picture';
import { useCamera } from './useCamera';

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
