import { useReactFlow, type XYPosition } from '@xyflow/react';
import {
  type FocusEvent,
  type HTMLAttributes,
  type RefObject,
  type SyntheticEvent,
  useEffect,
  useRef,
} from 'react';
import type { BoxNode } from './layOut';

/** Below this, names cannot be read, and a part of the picture is better than all of it. */
const READABLE_ZOOM = 0.72;
const LARGEST_ZOOM = 1.1;
const MARGIN = 40;

type Pane = HTMLAttributes<HTMLDivElement> & { ref: RefObject<HTMLDivElement> };

/** Frames the picture around the box last used, and follows the keyboard. Returns the pane's props. */
export function useCamera(nodes: BoxNode[], root: string): Pane {
  const flow = useReactFlow();
  const ref = useRef<HTMLDivElement>(null);
  const used = useRef(root);
  const before = useRef<BoxNode[]>();
  const ready = flow.viewportInitialized;

  useEffect(() => {
    if (!ready) return;
    const find = (uri: string): BoxNode | undefined => nodes.find(({ id }) => id === uri);
    const anchor = find(used.current) ?? find(root) ?? nodes[0];
    const was = before.current?.find(({ id }) => id === anchor.id);
    if (was) {
      // A new layout moves every box. The one just used stays under the pointer.
      const { x, y, zoom } = flow.getViewport();
      const moved = (axis: keyof XYPosition): number =>
        (anchor.position[axis] - was.position[axis]) * zoom;
      void flow.setViewport({ x: x - moved('x'), y: y - moved('y'), zoom });
    }
    if (
      !was ||
      nodes.length !== before.current?.length ||
      lit(nodes).length !== lit(before.current).length
    ) {
      void flow.setViewport(frame(nodes, anchor, ref.current!), {
        duration: was ? 250 : 0,
        interpolate: 'linear',
      });
    }
    before.current = nodes;
  }, [nodes, root, flow, ready]);

  const remember = ({ target }: SyntheticEvent): void => {
    used.current =
      (target as Element).closest<HTMLElement>('[data-card]')?.dataset.card ?? used.current;
  };
  const reveal = ({ target }: FocusEvent): void => {
    if (!target.matches('[data-card] :focus-visible')) return;
    const { left, right, top, bottom } = target.getBoundingClientRect();
    const pane = ref.current!.getBoundingClientRect();
    if (left > pane.left && right < pane.right && top > pane.top && bottom < pane.bottom) return;
    const { x, y } = flow.screenToFlowPosition({ x: left, y: top });
    void flow.setCenter(x, y, { zoom: flow.getZoom() });
  };
  return { ref, onClickCapture: remember, onFocus: reveal };
}

function lit(nodes: BoxNode[]): BoxNode[] {
  return nodes.filter(({ data }) => !data.dimmed);
}

/** All of the picture if it can then be read, or else as much as fits around the anchor. */
function frame(
  nodes: BoxNode[],
  anchor: BoxNode,
  pane: HTMLElement,
): XYPosition & { zoom: number } {
  const [across, down] = (
    [
      ['x', 'width', pane.clientWidth],
      ['y', 'height', pane.clientHeight],
    ] as const
  ).map(([axis, size, room]) => ({
    room,
    start: Math.min(...nodes.map((node) => node.position[axis])),
    end: Math.max(...nodes.map((node) => node.position[axis] + node[size])),
    focus: anchor.position[axis] + anchor[size] / 2,
  }));
  const fits = [across, down].map(({ room, start, end }) => (room - 2 * MARGIN) / (end - start));
  const zoom = Math.max(Math.min(...fits, LARGEST_ZOOM), READABLE_ZOOM);
  const [x, y] = [across, down].map(({ room, start, end, focus }) => {
    const reach = (room / 2 - MARGIN) / zoom;
    const middle =
      end - start <= 2 * reach
        ? (start + end) / 2
        : Math.min(Math.max(focus, start + reach), end - reach);
    return room / 2 - middle * zoom;
  });
  return { x, y, zoom };
}
