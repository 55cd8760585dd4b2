import type { Card, Direction } from './Card';

/** What to draw, before any of it has a place. */
export interface Picture {
  boxes: (CardBox | MoreBox)[];
  arrows: Arrow[];
}

export type CardBox = {
  kind: 'card';
  /** The card's URI. */
  id: string;
  card: Card;
  isRoot: boolean;
  /** Off the path of the traced column. */
  dimmed: boolean;
  sides: Record<Direction, Side>;
  /** How many columns it is opened to. Traced ones show besides. */
  columnLimit: number;
  rows: Row[];
  hiddenRows: number;
};

/** Stands for the neighbours of a hub that are not drawn. */
export type MoreBox = {
  kind: 'more';
  id: string;
  card: Card;
  dimmed: boolean;
  direction: Direction;
  side: Side;
};

/** A card's neighbours in one direction. */
export interface Side {
  drawn: number;
  hidden: number;
  open: boolean;
}

export interface Row {
  uri: string;
  name: string;
  dataType?: string | null;
  lit: boolean;
  picked: boolean;
}

export interface Arrow {
  from: End;
  to: End;
  /** A statement arrow is a column that a table's SQL joins, filters or sorts on. */
  kind: 'resource' | 'field' | 'statement' | 'more';
  dimmed: boolean;
  label?: string;
}

export interface End {
  box: string;
  row?: string;
}
