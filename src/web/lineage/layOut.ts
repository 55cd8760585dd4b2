import { Graph, type GraphLabel, layout } from '@dagrejs/dagre';
import type { Edge, Node, Rect, XYPosition } from '@xyflow/react';
import type { Arrow, CardBox, End, MoreBox, Picture } from './Picture';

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

type Route = {
  /** SVG paths. */
  path: string;
  head: string;
  labelAt: XYPosition;
};

/** A box, and the height at which an arrow meets it. */
type Port = Rect & { level: number };

const BEND = 36;

/** From the right of one box to the left of another, straight across each lane between them. */
function routeArrow(from: Port, to: Port, passages: Rect[]): Route {
  if (to.x <= from.x) return routeBack(from, to);
  let at = { x: from.x + from.width, y: from.level };
  let path = `M${at.x},${at.y}`;
  let labelAt = at;
  for (const { x, y, width } of [...passages, { x: to.x, y: to.level, width: 0 }]) {
    labelAt = { x: (at.x + x) / 2, y: (at.y + y) / 2 };
    path += `C${labelAt.x},${at.y} ${labelAt.x},${y} ${x - 6},${y} H${x + width}`;
    at = { x: x + width, y };
  }
  return { path, head: headAt(to.x, to.level, 1), labelAt };
}

/** An arrow that closes a cycle goes round below its ends. One between two rows stays beside them. */
function routeBack(from: Port, to: Port): Route {
  const right = from.x + from.width;
  const out = `M${right},${from.level} C${right + BEND},${from.level} ${right + BEND}`;
  if (from.x === to.x && from.y === to.y && from.level !== to.level) {
    const labelAt = { x: right + BEND, y: (from.level + to.level) / 2 };
    return {
      path: `${out},${to.level} ${right},${to.level}`,
      head: headAt(right, to.level, -1),
      labelAt,
    };
  }
  const y = Math.max(from.y + from.height, to.y + to.height) + 8;
  const back = `C${to.x - BEND},${y} ${to.x - BEND},${to.level} ${to.x},${to.level}`;
  return {
    path: `${out},${y} ${right},${y} H${to.x} ${back}`,
    head: headAt(to.x, to.level, 1),
    labelAt: { x: (right + to.x) / 2, y },
  };
}

/** `heading` is 1 to point right, and -1 to point left. */
function headAt(x: number, y: number, heading: number): string {
  return `M${x},${y} l${-6 * heading},-3.5 v7 z`;
}

/** In pixels. lineage.css gives the parts of a card these heights. */
const HEAD_HEIGHT = 46;
const ROW_HEIGHT = 22;
const ROWS_PADDING = 4;
const MORE_HEIGHT = 28;

const WIDTH = { least: 176, most: 420, besideName: 62, besideSchema: 140, besideRow: 36 };

const ruler = document.createElement('canvas').getContext('2d')!;

/** Wide enough for its names, up to a point. */
function sizeOf(box: CardBox | MoreBox): { width: number; height: number } {
  if (box.kind === 'more') return { width: WIDTH.least, height: MORE_HEIGHT };
  const { card, rows, hiddenRows } = box;
  const widths = [
    measure(card.name, '600 13px') + WIDTH.besideName,
    card.type === 'table' ? measure(card.parent?.name ?? '', '11px') + WIDTH.besideSchema : 0,
    ...rows.map((row) => measure(row.name, '600 12px') + WIDTH.besideRow),
  ];
  const lines = rows.length + (hiddenRows > 0 ? 1 : 0);
  return {
    width: Math.min(Math.max(WIDTH.least, ...widths), WIDTH.most),
    height: HEAD_HEIGHT + (lines && lines * ROW_HEIGHT + ROWS_PADDING),
  };
}

function measure(text: string, font: string): number {
  ruler.font = `${font} Inter, sans-serif`;
  return Math.ceil(ruler.measureText(text).width);
}
