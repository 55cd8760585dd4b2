import { Handle, Position } from '@xyflow/react';
import type { ReactNode } from 'react';

/** React Flow draws an edge only between handles. They are not seen: the layout has each path. */
export function Ends(): ReactNode {
  return (
    <>
      <Handle type="target" position={Position.Left} isConnectable={false} />
      <Handle type="source" position={Position.Right} isConnectable={false} />
    </>
  );
}
