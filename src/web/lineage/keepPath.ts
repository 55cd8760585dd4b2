import type { Picture, Side } from './Picture';

const NO_BUTTON: Side = { drawn: 0, hidden: 0, open: false };

/** The traced path alone. Its cards do not expand, since what they would add is off the path. */
export function keepPath({ boxes, arrows }: Picture): Picture {
  return {
    boxes: boxes
      .filter((box) => !box.dimmed)
      .map((box) => ({ ...box, sides: { upstream: NO_BUTTON, downstream: NO_BUTTON } })),
    arrows: arrows.filter((arrow) => !arrow.dimmed),
  };
}
