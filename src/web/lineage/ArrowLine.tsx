import { EdgeLabelRenderer, type EdgeProps } from '@xyflow/react';
import type { ReactNode } from 'react';
import type { ArrowEdge } from './layOut';

export function ArrowLine({ data }: EdgeProps<ArrowEdge>): ReactNode {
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
