import type { Rect, XYPosition } from '@xyflow/react';

export type Route = {
  /** SVG paths. */
  path: string;
  head: string;
  labelAt: XYPosition;
};

/** A box, and the height at which an arrow meets it. */
type Port = Rect & { level: number };

const BEND = 36;

/** From the right of one box to the left of another, straight across each lane between them. */
export function routeArrow(from: Port, to: Port, passages: Rect[]): Route {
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
