import { Graph, type GraphLabel, layout } from '@dagrejs/dagre';
import type { Edge, Node, Rect } from '@xyflow/react';
import type { Arrow, CardBox, End, MoreBox, Picture } from './Picture';
import { type Route, routeArrow } from './routeArrow';
import { HEAD_HEIGHT, ROW_HEIGHT, sizeOf } from './sizeOf';

export type BoxNode = Node<CardBox | MoreBox> & { width: number; height: number };
export type ArrowEdge = Edge<Route & Pick<Arrow, 'kind' | 'dimmed' | 'label'>>;

/** Places the boxes in lanes from left to right, and leads long arrows between them. */
export function layOut({ boxes, arrows }: Picture): { nodes: BoxNode[]; edges: ArrowEdge[] } {
  // Dagre keeps its keys in plain objects, so it gets numbers and not users' URIs.
  const keys = new Map(boxes.map(({ id }, index) => [id, String(index)]));
  const keyOf = (end: End): string => keys.get(end.box)!;

  const graph = new Graph().setGraph(settingsFor({ boxes, arrows }));
  boxes.forEach((box, index) => graph.setNode(String(index), sizeOf(box)));
  // It stacks the last edge highest, and "412 more" belongs below the rest.
  for (const { from, to } of arrows.toReversed()) {
    if (from.box !== to.box) graph.setEdge(keyOf(from), keyOf(to), {});
  }
  layout(graph);

  // By the middle of each lane, the width of its widest box, which all its boxes take.
  const lanes = new Map<number, number>();
  const placed = boxes.map((_box, index) => graph.node(String(index)));
  for (const { x, width } of placed) lanes.set(x, Math.max(width, lanes.get(x) ?? 0));
  const inLane = ({ x, y, height = 0 }: { x: number; y: number; height?: number }): Rect => {
    const width = lanes.get(x)!;
    return { x: x - width / 2, y: y - height / 2, width, height };
  };

  const nodes = boxes.map((data, index): BoxNode => {
    const { x, y, width, height } = inLane(placed[index]);
    return { id: data.id, type: data.kind, data, position: { x, y }, width, height };
  });
  const port = (end: End): Rect & { level: number } => {
    const { data, position, width, height } = nodes[Number(keyOf(end))];
    const row = data.kind === 'card' ? data.rows.findIndex(({ uri }) => uri === end.row) : -1;
    const offset =
      row < 0 ? Math.min(height, HEAD_HEIGHT) / 2 : HEAD_HEIGHT + (row + 0.5) * ROW_HEIGHT;
    return { ...position, width, height, level: position.y + offset };
  };
  const edges = arrows.map(({ from, to, ...style }): ArrowEdge => {
    const points: { x: number; y: number }[] = graph.edge(keyOf(from), keyOf(to))?.points ?? [];
    const passages = points
      .slice(1, -1)
      .filter(({ x }) => lanes.has(x))
      .map(inLane);
    const data = { ...style, ...routeArrow(port(from), port(to), passages) };
    return {
      id: JSON.stringify([from, to]),
      type: 'arrow',
      source: from.box,
      target: to.box,
      data,
    };
  });
  // The order in which the keyboard reaches them.
  return {
    nodes: nodes.toSorted((a, b) => a.position.x - b.position.x || a.position.y - b.position.y),
    edges,
  };
}

function settingsFor({ boxes, arrows }: Picture): GraphLabel {
  const narrowest = arrows.some((arrow) => arrow.label) ? 96 : 64;
  return {
    rankdir: 'LR',
    // The taller the picture, the steeper its arrows, and the more room they need.
    ranksep: Math.max(narrowest, Math.min(60 + boxes.length, 200)),
    nodesep: 14,
    edgesep: 8,
    // The best ranking takes most of the time of a large layout.
    ranker: boxes.length > 100 ? 'tight-tree' : 'network-simplex',
  };
}
