import type { CardBox, MoreBox } from './Picture';

/** In pixels. lineage.css gives the parts of a card these heights. */
export const HEAD_HEIGHT = 46;
export const ROW_HEIGHT = 22;
const ROWS_PADDING = 4;
const MORE_HEIGHT = 28;

const WIDTH = { least: 176, most: 420, besideName: 62, besideSchema: 140, besideRow: 36 };

const ruler = document.createElement('canvas').getContext('2d')!;

/** Wide enough for its names, up to a point. */
export function sizeOf(box: CardBox | MoreBox): { width: number; height: number } {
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
